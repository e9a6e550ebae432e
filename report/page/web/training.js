// A training step: where its time goes, when each stage works, and who sends to whom.
/* exported trainingView */
/* global figureOfRun, PALETTE, GREY, html, svg, svgText, tip, plainTable, linearAxis, loadColour,
   loadLegend, formatTime, formatBytes, formatCount, formatPercent, range */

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

const ACTIVITIES = [["F", "forward", PALETTE[0]], ["B", "backward", PALETTE[2]],
  ["W", "weights' gradients", PALETTE[4]], ["D", "dp traffic alone", PALETTE[1]],
  ["O", "optimizer", GREY]];

function gpuNote({mfu, memory, memory_bytes: peak}) {
  const parts = Object.entries(memory).map(([part, bytes]) => `${part} ${formatBytes(bytes)}`);
  return (mfu ? `MFU ${formatPercent(mfu)}. ` : "") +
    `The fullest GPU peaks at ${formatBytes(peak)}: ${parts.join(", ")}.`;
}

/** A small letter is an odd microbatch's, and is drawn paler. */
function drawTimeline(figure, stages, run) {
  const [left, top, width] = [70, 26, 960];
  const row = Math.min(40, 320 / stages.length);
  const bottom = top + row * stages.length;
  const passes = ({activity}, y) => [...activity.matchAll(/([A-Za-z])\1*/g)].map((same) => {
    const [letter, cell] = [same[1], width / activity.length];
    const [capital, name, fill] =
      ACTIVITIES.find(([known]) => known === letter.toUpperCase()) || [];
    const time = (cells) => formatTime(run.time_s * cells / activity.length);
    return name && svg("rect", {x: left + same.index * cell, y, width: same[0].length * cell,
      height: row - 3, fill, opacity: letter === capital ? 1 : 0.65},
    tip(`${name}, about ${time(same.index)} to ${time(same.index + same[0].length)}`));
  });
  const rows = stages.map((stage, at) => {
    const [y, middle] = [top + at * row, top + (at + 0.5) * row - 1.5];
    return [svg("rect", {x: left, y, width, height: row - 3, fill: "#f5f7fa"}), passes(stage, y),
      svgText(left - 8, middle, `stage ${stage.stage}`, {"text-anchor": "end"}),
      svgText(left + width + 84, middle, formatBytes(stage.memory_bytes), {"text-anchor": "end"})];
  });
  const shown = ACTIVITIES.filter(([letter]) =>
    stages.some(({activity}) => activity.toUpperCase().includes(letter)));
  const legend = shown.map(([, name, fill], at) => [
    svg("rect", {x: left + 170 * at, y: bottom + 32, width: 12, height: 12, fill}),
    svgText(left + 170 * at + 18, bottom + 38, name, {"text-anchor": "start"})]);
  const all = run.training.layout.pp;
  figure.describe("The pipeline's timeline", `${gpuNote(run.training)} A pass includes its ` +
    "layers' collectives, shades alternate by microbatch, and gaps are idle. " +
    `Passes under ${formatTime(run.time_s / stages[0].activity.length)} may not show. ` +
    (stages.length < all ? `${stages.length} of the ${formatCount(all)} stages.` : ""), [run]);
  figure.draw(left + width + 90, bottom + 52, rows, legend,
    svgText(left + width + 84, 12, "peak memory", {"text-anchor": "end"}),
    range(5).map((tick) =>
      svgText(left + width * tick / 4, bottom + 10, formatTime(run.time_s * tick / 4))));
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
  return [breakdown, figureOfRun("traffic", study, usedMatrix, drawTraffic),
    figureOfRun("pipeline", study, ({training}) => training && training.timeline, drawTimeline,
      {wide: true})];
}
