/**
 * Currencies' symbols and digits. The facts are those of Unicode CLDR 48, read from what Node 20.20 prints.
 * tests/e2e/sandbox-intl.test.ts holds these tables to Node.
 */
import { unsupported } from './options.js';

/** @param {string} pairs Such as `EUR:€ GBP:£`. @returns {Record<string, string>} */
const table = (pairs) => Object.fromEntries(pairs.split(' ').map((pair) => pair.split(':')));

const WITHOUT_CENTS =
  'AFN ALL BIF CLP COP DJF GNF HUF IDR IQD IRR ISK JPY KMF KPW KRW LAK LBP MGA MMK PKR PYG RWF SLL SOS SYP UGX VND VUV ' +
  'XAF XOF XPF YER';
const WITH_THOUSANDTHS = 'BHD JOD KWD LYD OMR TND';
/** Codes of no money in use, for which Node has a symbol or a number of digits that the tables here lack. */
const RETIRED =
  'ADP ATS BEF BGM BGO BYR CLF CYP DEM EEK ESP FRF IEP ILP ITL LUF MGF MRO MTP RHD STD TMM TRL UYI UYW XXX ZMK ZWD';

const EVERYWHERE = table('EUR:€ ILS:₪ XAF:FCFA XOF:F\u202fCFA');
const AMERICAN = {
  ...EVERYWHERE,
  ...table('AUD:A$ BRL:R$ CAD:CA$ CNY:CN¥ GBP:£ HKD:HK$ INR:₹ JPY:¥ KRW:₩ MXN:MX$ NZD:NZ$ PHP:₱ TWD:NT$ USD:$'),
  ...table('VND:₫ XCD:EC$ XCG:Cg. XPF:CFPF'),
};

/** Any other currency is shown by its code. @type {Record<import('./options.js').LocaleId, Record<string, string>>} */
const SYMBOLS = {
  'en-US': AMERICAN,
  'en-GB': { ...AMERICAN, ...table('JPY:JP¥ USD:US$') },
  'en-CA': { ...AMERICAN, ...table('CAD:$ JPY:JP¥ USD:US$ XCG:Cg') },
  'de-DE': { ...AMERICAN, ...table('AUD:AU$ PHP:PHP THB:฿') },
  'sv-SE': {
    ...EVERYWHERE,
    ...table('BBD:Bds$ BMD:BM$ BRL:BR$ BSD:BS$ BZD:BZ$ CAD:CA$ DKK:Dkr DOP:RD$ EGP:EG£ ISK:Ikr JMD:JM$ MXN:MX$'),
    ...table('NOK:Nkr SEK:kr USD:US$ XCD:EC$ XPF:CFPF'),
  },
  'fr-FR': {
    ...EVERYWHERE,
    ...table('ARS:$AR AUD:$AU BMD:$BM BND:$BN BRL:R$ BZD:$BZ CAD:$CA CLP:$CL COP:$CO FJD:$FJ FKP:£FK GBP:£GB'),
    ...table('GIP:£GI INR:₹ KRW:₩ LBP:£LB MXN:$MX NAD:$NA NZD:$NZ SBD:$SB SGD:$SG SRD:$SR TTD:$TT USD:$US'),
    ...table('UYU:$UY VND:₫ WST:$WS XCG:Cg. XPF:FCFP'),
  },
};

/** For the common currencies only. These are the same in every locale. */
const NARROW_SYMBOLS = {
  ...table('AUD:$ BRL:R$ CAD:$ CHF:CHF CNY:¥ CZK:Kč DKK:kr EUR:€ GBP:£ HKD:$ ILS:₪ INR:₹ JPY:¥ KRW:₩ MXN:$ NOK:kr'),
  ...table('NZD:$ PHP:₱ PLN:zł RUB:₽ SEK:kr SGD:$ THB:฿ TRY:₺ UAH:₴ USD:$ VND:₫ ZAR:R'),
};

/** @param {string} code Three capitals. */
export function currencyDigits(code) {
  if (RETIRED.includes(code)) throw unsupported(`the currency ${code}`, 'format the number, and add the code as text');
  return WITHOUT_CENTS.includes(code) ? 0 : WITH_THOUSANDTHS.includes(code) ? 3 : 2;
}

/** @param {string} code @param {string | undefined} display @param {import('./options.js').LocaleId} locale */
export function currencySymbol(code, display, locale) {
  if (display === 'code') return code;
  if (display === 'symbol') return SYMBOLS[locale][code] ?? code;
  const narrow = display === 'narrowSymbol' && NARROW_SYMBOLS[code];
  if (!narrow) throw unsupported(`\`currencyDisplay: '${display}'\` for ${code}`, "use 'symbol' or 'code'");
  return narrow;
}
