/**
 * The English names of time zones. The facts are those of Unicode CLDR 48, read from what Node 20.20 prints.
 * tests/e2e/sandbox-intl.test.ts holds this table to Node. The zones' offsets at each time come from the tz database.
 */

/**
 * Each row has the standard offset in hours, the name of standard time, that of summer time, and the last word of each
 * zone's IANA name. `Knox@2007` means that the zone had names before 2007 that are not here. A row may go on in indented lines.
 * Zones without a name are shown by their offset.
 */
const TABLE = `
-11 | American Samoa Standard Time | | Midway@1984 Pago_Pago@1984
-11 | Niue Time | | Niue
-10 | Cook Islands Standard Time | Cook Islands Summer Time | Rarotonga
-10 | Hawaii-Aleutian Standard Time | Hawaii-Aleutian Daylight Time | Adak@1984 Honolulu@1970
-10 | Tahiti Time | | Tahiti
-9.5 | Marquesas Time | | Marquesas
-9 | Alaska Standard Time | Alaska Daylight Time |
  Anchorage@1984 Juneau@1984 Metlakatla@2020 Nome@1984 Sitka@1984 Yakutat@1984
-9 | Gambier Time | | Gambier
-8 | Pacific Standard Time | Pacific Daylight Time | Tijuana Los_Angeles Vancouver
-8 | Pitcairn Time | | Pitcairn
-7 | Mexican Pacific Standard Time | Mexican Pacific Daylight Time | Hermosillo Mazatlan
-7 | Mountain Standard Time | Mountain Daylight Time |
  Boise Cambridge_Bay@2002 Ciudad_Juarez@2023 Creston Dawson_Creek@1973 Denver Edmonton Fort_Nelson@2015 Inuvik@1979
  Phoenix
-7 | Yukon Time | | Dawson@2021 Whitehorse@2021
-6 | Central Standard Time | Central Daylight Time |
  Bahia_Banderas@2010 Belize Chicago Chihuahua@2023 Costa_Rica El_Salvador Guatemala Knox@2007 Tell_City@2007
  Managua@1998 Matamoros Menominee@1974 Merida@1983 Mexico_City Monterrey Beulah@2011 Center@1993 New_Salem@2004
  Ojinaga@2023 Winnipeg Rankin_Inlet@2002 Regina Resolute@2008 Swift_Current Tegucigalpa
-6 | Easter Island Standard Time | Easter Island Summer Time | Easter@1983
-6 | Galapagos Time | | Galapagos
-5 | Acre Standard Time | Acre Summer Time | Eirunepe@2014 Rio_Branco@2014
-5 | Colombia Standard Time | Colombia Summer Time | Bogota
-5 | Cuba Standard Time | Cuba Daylight Time | Havana
-5 | Eastern Standard Time | Eastern Daylight Time |
  Coral_Harbour Cancun@2015 Cayman Detroit Indianapolis Grand_Turk@2019 Marengo@1975 Petersburg@2008 Vevay
  Vincennes@2008 Winamac@2007 Iqaluit@2001 Jamaica Louisville@1975 Monticello@2001 Toronto Nassau New_York Panama
  Port-au-Prince
-5 | Ecuador Time | | Guayaquil
-5 | Peru Standard Time | Peru Summer Time | Lima
-4 | Amazon Standard Time | Amazon Summer Time | Boa_Vista Campo_Grande Cuiaba Manaus Porto_Velho
-4 | Atlantic Standard Time | Atlantic Daylight Time |
  Anguilla Antigua Aruba Barbados Blanc-Sablon Curacao Dominica Glace_Bay Goose_Bay Grenada Guadeloupe Halifax
  Kralendijk Lower_Princes Marigot Martinique Moncton Montserrat Port_of_Spain Puerto_Rico Santo_Domingo St_Barthelemy
  St_Kitts St_Lucia St_Thomas St_Vincent Thule Tortola Bermuda
-4 | Bolivia Time | | La_Paz
-4 | Chile Standard Time | Chile Summer Time | Santiago
-4 | Guyana Time | | Guyana
-4 | Venezuela Time | | Caracas
-3.5 | Newfoundland Standard Time | Newfoundland Daylight Time | St_Johns
-3 | | | Coyhaique@2026 Punta_Arenas@2017 Palmer@2017
-3 | Argentina Standard Time | Argentina Summer Time |
  Buenos_Aires@2001 Catamarca@2001 Cordoba@2001 Jujuy@2001 La_Rioja@2001 Mendoza@2001 Rio_Gallegos@2001 Salta@2001
  San_Juan@2001 San_Luis@2010 Tucuman@2001 Ushuaia@2001
-3 | Brasilia Standard Time | Brasilia Summer Time |
  Araguaina Bahia Belem Fortaleza Maceio Recife Santarem@1989 Sao_Paulo
-3 | Falkland Islands Standard Time | Falkland Islands Summer Time | Stanley@2011
-3 | French Guiana Time | | Cayenne
-3 | Paraguay Standard Time | | Asuncion@2025
-3 | Rothera Time | | Rothera
-3 | St. Pierre & Miquelon Standard Time | St. Pierre & Miquelon Daylight Time | Miquelon
-3 | Suriname Time | | Paramaribo
-3 | Uruguay Standard Time | Uruguay Summer Time | Montevideo
-2 | Fernando de Noronha Standard Time | Fernando de Noronha Summer Time | Noronha
-2 | Greenland Standard Time | Greenland Summer Time | Godthab@2025 Scoresbysund@2025
-2 | South Georgia Time | | South_Georgia
-1 | Azores Standard Time | Azores Summer Time | Azores@1994
-1 | Cape Verde Standard Time | | Cape_Verde
0 | | | Casablanca@2019 El_Aaiun@2019
0 | Greenwich Mean Time | | Greenwich
  Abidjan Accra Bamako Banjul Bissau Conakry Dakar Freetown Lome Monrovia Nouakchott Ouagadougou Sao_Tome Danmarkshavn
  Troll Reykjavik St_Helena Guernsey Isle_of_Man Jersey
0 | Greenwich Mean Time | British Summer Time | London@1972
0 | Greenwich Mean Time | Irish Standard Time | Dublin@1972
0 | Western European Standard Time | Western European Summer Time | Canary Faeroe Madeira Lisbon@1997
1 | Central European Standard Time | Central European Summer Time |
  Algiers@1981 Ceuta@1979 Tunis Longyearbyen Brussels Amsterdam Andorra Belgrade Berlin Bratislava Budapest Busingen
  Copenhagen Gibraltar Ljubljana Luxembourg Madrid Malta Monaco Oslo Paris Podgorica Prague Rome San_Marino Sarajevo
  Skopje Stockholm Tirane Vaduz Vatican Vienna Warsaw Zagreb Zurich
1 | West Africa Time | | Bangui Brazzaville Douala Kinshasa Lagos Libreville Luanda Malabo Ndjamena Niamey Porto-Novo
2 | Central Africa Time | |
  Blantyre Bujumbura Gaborone Harare Juba Khartoum Kigali Lubumbashi Lusaka Maputo Windhoek@2018
2 | Eastern European Standard Time | Eastern European Summer Time |
  Cairo Tripoli@2014 Beirut Famagusta@2018 Gaza@1997 Hebron@1997 Nicosia Athens Bucharest Chisinau@1991 Helsinki
  Kaliningrad@2015 Kiev@1991 Mariehamn Riga@1990 Sofia Tallinn@1990 Vilnius@2000
2 | Israel Standard Time | Israel Daylight Time | Jerusalem
2 | South Africa Standard Time | | Johannesburg Maseru Mbabane
3 | | | Amman@2023 Damascus@2023
3 | Arabian Standard Time | Arabian Daylight Time | Aden Baghdad Bahrain@1973 Kuwait Qatar@1973 Riyadh
3 | East Africa Time | |
  Addis_Ababa Asmera Dar_es_Salaam Djibouti Kampala Mogadishu Nairobi Antananarivo Comoro Mayotte
3 | Moscow Standard Time | Moscow Summer Time | Kirov@2015 Minsk@2015 Moscow@2015 Simferopol@2015 Volgograd@2021
3 | Syowa Time | | Syowa
3 | Türkiye Standard Time | Türkiye Summer Time | Istanbul@2017
3.5 | Iran Standard Time | Iran Daylight Time | Tehran@1979
4 | Armenia Standard Time | Armenia Summer Time | Yerevan@1996
4 | Azerbaijan Standard Time | Azerbaijan Summer Time | Baku@1993
4 | Georgia Standard Time | Georgia Summer Time | Tbilisi@2005
4 | Gulf Standard Time | | Dubai Muscat
4 | Mauritius Standard Time | Mauritius Summer Time | Mauritius
4 | Réunion Time | | Reunion
4 | Samara Standard Time | Samara Summer Time | Astrakhan@2015 Samara@2011 Saratov@2015 Ulyanovsk@2015
4 | Seychelles Time | | Mahe
4.5 | Afghanistan Time | | Kabul
5 | French Southern & Antarctic Time | | Kerguelen
5 | Kazakhstan Time | | Almaty@1993 Aqtau@2025 Aqtobe@2025 Atyrau@2025 Oral@2025 Qostanay@2005 Qyzylorda@2025
5 | Maldives Time | | Maldives
5 | Mawson Time | | Mawson
5 | Pakistan Standard Time | Pakistan Summer Time | Karachi@1972
5 | Tajikistan Time | | Dushanbe
5 | Turkmenistan Standard Time | | Ashgabat@1992
5 | Uzbekistan Standard Time | Uzbekistan Summer Time | Samarkand@1992 Tashkent@1992
5 | Vostok Time | | Vostok
5 | Yekaterinburg Standard Time | Yekaterinburg Summer Time | Yekaterinburg@2015
5.5 | India Standard Time | | Calcutta Colombo
5.75 | Nepal Time | | Katmandu
6 | | | Urumqi
6 | Bangladesh Standard Time | Bangladesh Summer Time | Dhaka@1972
6 | Bhutan Time | | Thimphu
6 | Indian Ocean Time | | Chagos
6 | Kyrgyzstan Time | | Bishkek@2006
6 | Omsk Standard Time | Omsk Summer Time | Omsk@2015
6.5 | Cocos Islands Time | | Cocos
6.5 | Myanmar Time | | Rangoon
7 | Christmas Island Time | | Christmas
7 | Davis Time | | Davis
7 | Indochina Time | | Bangkok Saigon Phnom_Penh Vientiane
7 | Khovd Standard Time | Khovd Summer Time | Hovd
7 | Krasnoyarsk Standard Time | Krasnoyarsk Summer Time |
  Barnaul@2015 Krasnoyarsk@2015 Novokuznetsk@2015 Novosibirsk@2015 Tomsk@2015
7 | Western Indonesia Time | | Jakarta Pontianak
8 | Australian Western Standard Time | Australian Western Daylight Time | Casey Perth
8 | Brunei Time | | Brunei
8 | Central Indonesia Time | | Makassar
8 | China Standard Time | China Daylight Time | Shanghai Macau@2000
8 | Hong Kong Standard Time | Hong Kong Summer Time | Hong_Kong
8 | Irkutsk Standard Time | Irkutsk Summer Time | Irkutsk@2015
8 | Malaysia Time | | Kuala_Lumpur Kuching@1983
8 | Philippine Standard Time | Philippine Summer Time | Manila
8 | Singapore Standard Time | | Singapore
8 | Taiwan Standard Time | Taiwan Daylight Time | Taipei
8 | Ulaanbaatar Standard Time | Ulaanbaatar Summer Time | Ulaanbaatar
8.75 | Australian Central Western Standard Time | Australian Central Western Daylight Time | Eucla
9 | Eastern Indonesia Time | | Jayapura
9 | Japan Standard Time | | Tokyo
9 | Korean Standard Time | Korean Daylight Time | Pyongyang Seoul
9 | Palau Time | | Palau
9 | Timor-Leste Time | | Dili
9 | Yakutsk Standard Time | Yakutsk Summer Time | Chita@2015 Khandyga@2015 Yakutsk@2015
9.5 | Australian Central Standard Time | Australian Central Daylight Time | Adelaide Broken_Hill Darwin
10 | Australian Eastern Standard Time | Australian Eastern Daylight Time |
  Macquarie Sydney Brisbane Hobart Lindeman Melbourne
10 | Chamorro Standard Time | | Guam@2001 Saipan@2001
10 | Chuuk Time | | Truk
10 | Dumont d’Urville Time | | DumontDUrville
10 | Papua New Guinea Time | | Port_Moresby
10 | Vladivostok Standard Time | Vladivostok Summer Time | Ust-Nera@2015 Vladivostok@2015
10.5 | Lord Howe Standard Time | Lord Howe Daylight Time | Lord_Howe
11 | | | Bougainville@2015
11 | Kosrae Time | | Kosrae
11 | Magadan Standard Time | Magadan Summer Time | Magadan@2015 Sakhalin@2017 Srednekolymsk@2017
11 | New Caledonia Standard Time | New Caledonia Summer Time | Noumea
11 | Norfolk Island Standard Time | Norfolk Island Daylight Time | Norfolk@2016
11 | Pohnpei Time | | Ponape
11 | Solomon Islands Time | | Guadalcanal
11 | Vanuatu Standard Time | Vanuatu Summer Time | Efate
12 | Fiji Standard Time | Fiji Summer Time | Fiji
12 | Gilbert Islands Time | | Tarawa
12 | Kamchatka Standard Time | Kamchatka Summer Time | Anadyr@2011 Kamchatka@2011
12 | Marshall Islands Time | | Kwajalein Majuro
12 | Nauru Time | | Nauru
12 | New Zealand Standard Time | New Zealand Daylight Time | McMurdo Auckland
12 | Tuvalu Time | | Funafuti
12 | Wake Island Time | | Wake
12 | Wallis & Futuna Time | | Wallis
12.75 | Chatham Standard Time | Chatham Daylight Time | Chatham
13 | Phoenix Islands Time | | Enderbury
13 | Samoa Standard Time | Samoa Daylight Time | Apia
13 | Tokelau Time | | Fakaofo
13 | Tonga Standard Time | Tonga Summer Time | Tongatapu
14 | Line Islands Time | | Kiritimati
`;

/** @typedef {{ offset: number, standard: string, summer: string | undefined, since: number }} ZoneNames */

/** @type {Map<string, ZoneNames> | undefined} */
let byCity;

/** Gives nothing for a zone that is newer than the table. @param {string} zone The name that Node reports. */
export function namesOf(zone) {
  byCity ??= new Map(
    TABLE.trim()
      .split(/\n(?! )/)
      .flatMap(readRow),
  );
  return byCity.get(zone.slice(zone.lastIndexOf('/') + 1));
}

/** @param {string} row @returns {[string, ZoneNames][]} */
function readRow(row) {
  const [hours, standard = '', summer, cities = ''] = row.split('|').map((cell) => cell.trim());
  return cities.split(/\s+/).map((entry) => {
    const [city = '', since = -Infinity] = entry.split('@');
    return [city, { offset: Number(hours) * 3_600_000, standard, summer: summer || undefined, since: Number(since) }];
  });
}
