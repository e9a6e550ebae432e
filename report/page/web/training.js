// A training step: where its time goes, and who sends to whom.
/* exported trainingView */
/* global figureOfRun, PALETTE, GREY, html, svg, svgText, tip, plainTable, linearAxis, loadColour,
   loadLegend, formatTime, formatBytes, formatCount, formatPercent */

const MOST_STEP_BARS = 48;
const DIMENSION_NAMES = {tp: "tensor", cp: "context", ep: "expert", pp: "pipeline", dp: "data"};

/** Together they make up the step. */
function stepParts() {
  return [
    ["compute", GREY, (step) => step.compute_s],
    ["pipeline bubble", PALETTE[5], (step) => step.bubble_s],
    ["serial part", PALETTE[6], (step) => step.serial_s],
    ["jitter", PALETTE[7], (step) => step.jitter_s],
    ...Object.keys(DIMENSION_NAMES).map((name, index) =>
      [`exposed ${name}`, PALETTE[index], (step) => step.exposed_s[name]]),
  ];
}

/** The selected run beside its rivals, or beside its neighbours if it has none. */
function plotBreakdown(figure, study) {
  const rivals = study.factorsWhere((factor) => factor.contested);
  const varied = rivals.length ? rivals : study.factorsWhere((_, at) => at === (study.axis || 0));
  const held = study.factorsWhere((_, index) => !varied.includes(index));
  const peers =
    study.finished.filter((run) => run.training && study.agreesWithSelection(run.at, held));
  const first = Math.max(0, peers.indexOf(study.selected) + 1 - MOST_STEP_BARS);
  const runs = peers.slice(first, first + MOST_STEP_BARS);
  const datasets = stepParts().map(([label, backgroundColor, of]) =>
    ({label, backgroundColor, maxBarThickness: 44, data: runs.map((run) => of(run.training))}));
  figure.describe("Where a training step goes", `${study.heldText(held)} ` +
    "Exposed time is communication that compute does not hide." +
    (runs.length < peers.length ? ` Steps ${first + 1} to ${first + runs.length} of ` +
      `${peers.length}; select a run to see its step.` : ""), runs);
  figure.body.style.height = `${Math.max(320, 100 + 18 * runs.length)}px`;
  figure.plot("bar", {
    labels: runs.map((run) => study.label(run.at, varied) || "step"),
    datasets: datasets.filter(({data}) => data.some((time) => time !== 0)),
  }, {
    indexAxis: "y",
    scales: {x: linearAxis("Time", formatTime, {stacked: true}),
      y: {stacked: true, grid: {display: false}, ticks: {autoSkip: false}}},
    hover: ({raw, dataset, dataIndex}) => `${dataset.label}: ${formatTime(raw)}, ` +
      `${formatPercent(raw / runs[dataIndex].time_s)} of the step`,
  });
}

function dimensionTable(step) {
  return plainTable(["Parallelism", "Ways", "Sent per GPU", "Exposed", "Tiers crossed"],
    step.order.map((name) => [`${name} (${DIMENSION_NAMES[name]})`, formatCount(step.layout[name]),
      formatBytes(step.bytes_per_gpu[name]), formatTime(step.exposed_s[name]),
      Object.keys(step.tier_bytes[name]).join(", ")]));
}

function drawTraffic(figure, matrix, run) {
  const {ranks} = run;
  const [left, top, side] = [170, 36, 320];
  const cell = side / matrix.bytes.length;
  const sent = matrix.bytes.flat().filter((bytes) => bytes > 0);
  const [least, most] = [Math.min(...sent), Math.max(...sent)];
  const shade = (bytes) => most > least ? Math.log(bytes / least) / Math.log(most / least) : 1;
  const ranksOf = (index) => {
    const first = index * matrix.ranks_per_cell;
    const last = Math.min(ranks, first + matrix.ranks_per_cell) - 1;
    return first === last ? `rank ${first}` : `ranks ${first} to ${last}`;
  };
  const cells = matrix.bytes.map((row, from) => row.map((bytes, to) => bytes > 0 &&
    svg("rect", {x: left + to * cell, y: top + from * cell, width: cell, height: cell,
      fill: loadColour(shade(bytes))},
    tip(`${formatBytes(bytes)} from ${ranksOf(from)} to ${ranksOf(to)}`))));
  const lastRank = formatCount(ranks - 1);
  figure.describe("Traffic matrix", matrix.ranks_per_cell === 1 ? "" :
    `Each row and column joins ${formatCount(matrix.ranks_per_cell)} consecutive ranks.`, [run]);
  figure.draw(620, top + side + 50,
    svg("rect", {x: left, y: top, width: side, height: side, fill: "#f5f7fa"}), cells,
    svgText(left + side / 2, 22, "receiver"),
    svgText(left, 22, "0", {"text-anchor": "start"}),
    svgText(left + side, 22, lastRank, {"text-anchor": "end"}),
    [["0", 6], ["sender", side / 2], [lastRank, side - 6]].map(([text, y]) =>
      svgText(left - 8, top + y, text, {"text-anchor": "end"})),
    loadLegend(left + side / 2, top + side + 14, "sent in one step, on a log scale",
      formatBytes(least), formatBytes(most)));
}

function trainingView(study) {
  const dimensions = html("div", {id: "dimensions"});
  const breakdown = figureOfRun("breakdown", study, (run) => run.training, (figure, step) => {
    plotBreakdown(figure, study);
    dimensions.replaceChildren(dimensionTable(step));
  });
  breakdown.append(dimensions);
  const usedMatrix = ({training}) => {
    const matrix = training && study.matrices[training.traffic_matrix];
    return matrix && matrix.bytes.flat().some((bytes) => bytes > 0) && matrix;
  };
  return [breakdown, figureOfRun("traffic", study, usedMatrix, drawTraffic)];
}
