// A replayed trace: one rank's step as it was recorded, and as it is predicted.
/* exported replayView */
/* global figureOfRun, PALETTE, html, svg, svgText, tip, plainTable, formatTime, formatBytes,
   formatCount, range */

/** Each as [its name, its length in seconds, its parts]. */
function replayedSteps({trace, time_s: time}) {
  return [["recorded", trace.measured_s, trace.recorded], ["predicted", time, trace.predicted]]
    .filter(([, , parts]) => parts);
}

/** A digit is the ninths of its cell that are busy. */
function busyCells(digits, time, xOf, box) {
  const cell = time / digits.length;
  return [...digits.matchAll(/([1-9])\1*/g)].map((same) => {
    const [from, to] = [same.index * cell, (same.index + same[0].length) * cell];
    return svg("rect", {...box, x: xOf(from), width: xOf(to) - xOf(from),
      opacity: 0.2 + 0.8 * same[1] / 9}, tip(`about ${formatTime(from)} to ${formatTime(to)}`));
  });
}

function drawReplay(figure, steps) {
  const [left, width, row, gap] = [190, 880, 28, 14];
  const longest = Math.max(...steps.map(([, time]) => time));
  const xOf = (time) => left + width * time / longest;
  const lanes = [["compute", PALETTE[0]], ["communication", PALETTE[1]]];
  const rows = steps.map(([name, time, {timeline}], at) => lanes.map(([lane, fill], place) => {
    const box = {y: 6 + at * (2 * row + gap) + place * row, height: row - 3};
    return [svg("rect", {...box, x: left, width: xOf(time) - left, fill: "#eceff4"}),
      busyCells(timeline[lane], time, xOf, {...box, fill}),
      svgText(left - 8, box.y + box.height / 2, `${name} ${lane}`, {"text-anchor": "end"})];
  }));
  const bottom = steps.length * (2 * row + gap);
  figure.draw(left + width + 40, bottom + 18, rows, range(5).map((tick) =>
    svgText(xOf(longest * tick / 4), bottom + 4, formatTime(longest * tick / 4))));
}

function replayView(study) {
  const table = html("div", {id: "replay-times"});
  const card = figureOfRun("replay", study, (run) => run.trace, (figure, trace, run) => {
    const steps = replayedSteps(run);
    const operations = Object.entries(trace.operations).map(([name, {count, bytes}]) =>
      `${formatCount(count)} ${name} (${formatBytes(bytes)})`);
    const drawn = trace.predicted.timeline && run.time_s > 0;
    figure.describe(`The step on rank ${trace.rank}`,
      `It has ${operations.join(", ") || "no communication"}. Communication includes its waits ` +
      `for peers. ${drawn ? "Paler parts are only partly busy." : ""}`, [run]);
    drawn ? drawReplay(figure, steps) : figure.draw(1, 0);
    table.replaceChildren(plainTable(
      ["", "Step", "Compute", "Exposed communication", "Exposed copies", "Idle"],
      steps.map(([name, time, parts]) => [name, ...[time, parts.compute_s, parts.exposed_s,
        parts.copies_s, parts.idle_s].map((part) => formatTime(part))])));
  }, {wide: true});
  card.append(table);
  return card;
}
