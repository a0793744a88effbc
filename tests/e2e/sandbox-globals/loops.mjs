// A closure keeps the variables of its own turn, however that turn ends.
const kept = [];
const show = () => console.log(kept.splice(0).map((read) => read()));

for (let turn = 0; turn < 4; turn++) {
  kept.push(() => turn);
  if (turn % 2 === 0) continue;
  kept.push(() => -turn);
}
show();

rows: for (let row = 0; row < 3; row++) {
  for (let column = 0; column < 3; column++) {
    kept.push(() => `${row}:${column}`);
    if (column === 0) continue;
    for (const limit of [9, row]) {
      if (limit === 9) continue;
      if (column >= limit) continue rows;
    }
    kept.push(() => 'end');
  }
}
show();

for (let turn = 0; turn < 3; turn++) {
  try {
    switch (turn) {
      case 1:
        continue;
      default:
        await null;
    }
    kept.push(() => 'end');
  } finally {
    kept.push(() => turn);
  }
}
show();
