// Where the console breaks lines and lines up columns. The constants are those that reproduce Node's output.
import { displayWidth } from 'toolbind:web';

export const LINE_WIDTH = 80;
const MAX_COLUMNS = 12;
const MAX_UNGROUPED = 6;

/** How many terminal cells the text fills. @param {string} text */
export function widthOf(text) {
  return /^[ -~]*$/.test(text) ? text.length : displayWidth(text.toWellFormed().normalize());
}

/** @param {string} text @param {number} width */
export const padding = (text, width) => ' '.repeat(width - widthOf(text));

/**
 * Whether entries may share a line with what opens them.
 * @param {string[]} entries @param {number} taken the indent, and the length of the opening
 */
export function fitOneLine(entries, taken) {
  const length = entries.reduce((sum, entry) => sum + entry.length + 2, taken + 10);
  return length <= LINE_WIDTH && !entries.some((entry) => entry.includes('\n'));
}

/**
 * Aims at a block that looks square, given that a character is 2.5 times as high as it is wide.
 * @param {number[]} widths @param {number} indent
 */
function countColumns(widths, indent) {
  const cell = widths.reduce((a, b) => Math.max(a, b)) + 2;
  const total = widths.reduce((sum, width) => sum + width + 2, 0);
  const oneDwarfsTheRest = cell > 8 && total / cell <= 5;
  if (oneDwarfsTheRest || cell * 3 + indent >= LINE_WIDTH) return 1;
  const typical = Math.max(cell - 3 - Math.sqrt(cell - total / widths.length), 1);
  const square = Math.round(Math.sqrt(2.5 * typical * widths.length) / typical);
  return Math.min(square, Math.floor((LINE_WIDTH - indent) / cell), MAX_COLUMNS);
}

/**
 * Sets many short list items in rows, or gives undefined if they don't suit that.
 * @param {string[]} items @param {number} indent @param {boolean} alignRight
 */
export function arrangeInRows(items, indent, alignRight) {
  if (items.length <= MAX_UNGROUPED) return undefined;
  const widths = items.map(widthOf);
  const columns = countColumns(widths, indent);
  if (columns <= 1) return undefined;

  const columnWidths = Array(columns).fill(0);
  widths.forEach((width, index) => {
    columnWidths[index % columns] = Math.max(columnWidths[index % columns], width);
  });
  const rows = [];
  for (let start = 0; start < items.length; start += columns) {
    const cells = items.slice(start, start + columns).map((item, column, row) => {
      const gap = padding(item, columnWidths[column]);
      if (column === row.length - 1) return alignRight ? gap + item : item;
      return alignRight ? `${gap}${item}, ` : `${item}, ${gap}`;
    });
    rows.push(cells.join(''));
  }
  return rows;
}
