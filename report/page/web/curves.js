// Time, and bus bandwidth or tokens a second, against one factor.
/* exported curvesView */
/* global Figure, linearAxis, logAxis, valueAxis, seriesStyle, picker, groupBy, formatTime,
   formatRate, formatCount, counted, algorithmText, formatRange, paintRanges, RANGE_NOTE,
   formatBytes, measuredSeries */

const MOST_LINES = 16;

/** `of` gives a run's figure or, from another time and size, what it would then be. */
const TIME = {id: "time", title: "Time", format: formatTime, logarithmic: true,
  of: (run, time = run.time_s) => time};
const BUS_BANDWIDTH = {id: "busbw", title: "Bus bandwidth", format: formatRate,
  of: (run, time = run.time_s, size = run.size_bytes) =>
    run.busbw_bytes_per_s && run.busbw_bytes_per_s * run.time_s / time * size / run.size_bytes};
const TOKEN_RATE = {id: "tokens", title: "Tokens a second", format: formatCount,
  of: (run, time = run.time_s) => run.training.tokens_per_s * run.time_s / time};

function defaultAcross(study) {
  if (study.axis !== undefined) return study.axis;
  return [...study.factorsWhere((factor) => !factor.contested && !factor.seed),
    ...study.factorsWhere((factor) => factor.numeric), 0][0];
}

/** The ways to split runs into lines, the most telling first. */
function lineChoices(study, across) {
  const others = study.factorsWhere((factor, index) => index !== across);
  const rivals = others.filter((index) => study.factors[index].contested);
  const singly = [...rivals, ...others.filter((index) => !rivals.includes(index))];
  const splits = singly.map((index) => [index]);
  if (rivals.length > 1) splits.splice(study.rivals.length > MOST_LINES ? 1 : 0, 0, rivals);
  const choices = splits.map((factors) =>
    ({factors, name: factors.map((index) => study.factors[index].key).join(" and ")}));
  if (study.finished.some((run) => run.candidates)) {
    choices.splice(rivals.length ? 1 : 0, 0, {factors: [], name: "algorithm tried", tried: true});
  }
  return [...choices, {factors: [], name: "nothing"}];
}

/** Each algorithm that a run tried, as if it were a run. */
function triedRuns(run) {
  return (run.candidates || []).filter((tried) => tried.status === "ok").map((tried) => ({
    ...run,
    algorithm: tried.algorithm,
    inter_node: tried.inter_node,
    protocol: tried.protocol,
    time_s: tried.time_s,
    time_range_s:
      run.time_range_s && run.time_range_s.map((end) => end * tried.time_s / run.time_s),
    busbw_bytes_per_s: BUS_BANDWIDTH.of(run, tried.time_s),
  }));
}

/** Values that grow ever faster need a log scale or, if they start at zero, even spacing. */
function scaleOf(factor) {
  if (!factor.numeric) return "category";
  const numbers = factor.levels.map((level) => level.number);
  const [last, beforeLast] = [...numbers].reverse();
  if (last - beforeLast < 2.5 * (numbers[1] - numbers[0])) return "linear";
  return numbers[0] > 0 ? "logarithmic" : "category";
}

function acrossAxis(factor) {
  const numbers = factor.levels.map((level) => level.number);
  const texts = new Map(factor.levels.map((level) => [level.number, level.text]));
  const format = (number) => texts.get(number);
  return {
    category: {title: {display: true, text: factor.key}, grid: {display: false}},
    logarithmic: logAxis(factor.key, format, numbers),
    linear: linearAxis(factor.key, format, {beginAtZero: false, bounds: "data", offset: true,
      afterBuildTicks: (axis) => { axis.ticks = numbers.map((value) => ({value})); }}),
  }[scaleOf(factor)];
}

/** Each line's label and finished runs. A line that has none still gets its place in the legend. */
function linesOf(study, runs, split) {
  if (split.tried) return [...groupBy(runs.flatMap(triedRuns), algorithmText)];
  const found = groupBy(runs, (run) => study.label(run.at, split.factors));
  return study.positionsOver(split.factors).map((position) => study.label(position, split.factors))
    .map((label) => [label, found.get(label) || []]);
}

/** A line breaks at a null. */
function pointOf(measure, run) {
  if (!run) return {y: null};
  const ends = run.time_range_s;
  return {y: measure.of(run), run, range: ends && ends.map((time) => measure.of(run, time))};
}

function hoverText(study, measure, across, {y, run, range: ends, file, size}, label) {
  if (file) return `${file}, ${formatBytes(size)}: ${measure.format(y)} measured`;
  return run && [label, study.label(run.at, [across])].filter(Boolean).join(", ") +
    `: ${measure.format(y)}${ends ? ` (${formatRange(ends, measure.format)})` : ""}`;
}

function plotCurves(figure, study, measure, across, split) {
  const factor = study.factors[across];
  const byName = scaleOf(factor) === "category";
  const held = study.factorsWhere((_, index) => index !== across && !split.factors.includes(index));
  const runs = study.finished.filter((run) => study.agreesWithSelection(run.at, held));
  const all = linesOf(study, runs, split);
  const lines = all.slice(0, MOST_LINES);
  const datasets = lines.map(([label, members], index) => {
    const byLevel = new Map(members.map((run) => [run.at[across], run]));
    return {
      label,
      data: factor.levels.map((level, at) => ({x: byName ? level.text : level.number,
        ...pointOf(measure, byLevel.get(at))})),
      maxBarThickness: 70,
      ...seriesStyle(study.rivals.includes(label) ? study.rivals.indexOf(label) : index),
      ...members.length === factor.levels.length && members.length > 60 && {pointRadius: 0},
    };
  });
  const dots = measuredSeries(study, measure, datasets, !byName && factor.key === "workload.size");
  datasets.push(...dots);
  const shown = lines.flatMap(([, members]) => members);
  const gaps = lines.length * factor.levels.length - shown.length;
  figure.describe(`${measure.title} against ${factor.key}`, study.heldText(held) +
    (all.length > lines.length ? ` The first ${lines.length} of ${all.length} lines.` : "") +
    (shown.some((run) => run.time_range_s) ? ` ${RANGE_NOTE}` : "") +
    (study.logs.length > 0 && dots.length === 0 ? " No log matches these runs." : "") +
    (gaps > 0 ? ` Gaps are left for ${counted(gaps, "point")} with no time.` : ""),
  split.tried ? runs : shown);
  const labels = byName ? factor.levels.map((level) => level.text) : undefined;
  figure.plot(factor.numeric ? "line" : "bar", {labels, datasets}, {
    scales: {x: acrossAxis(factor), y: valueAxis(measure, datasets)},
    overlay: paintRanges,
    hover: ({raw, dataset}) => hoverText(study, measure, across, raw, dataset.label),
    onPick: ({run}) => run && study.select(run.at),
  });
}

function curvesView(study) {
  if (study.factors.length === 0 || study.finished.length === 0) return null;
  const hasBandwidth = study.finished.some((run) => run.busbw_bytes_per_s > 0);
  const measures = [TIME, study.isTraining ? TOKEN_RATE : hasBandwidth && BUS_BANDWIDTH];
  return measures.filter(Boolean).map((measure) => {
    const figure = new Figure(measure.id, study);
    let across;
    let split;
    const redraw = () => plotCurves(figure, study, measure, across, split);
    const linesSlot = document.createElement("span");
    const setAcross = (index) => {
      const choices = lineChoices(study, index);
      [across, split] = [index, choices[0]];
      linesSlot.replaceChildren(picker("Split by", choices.map(({name}) => name), 0, (choice) => {
        split = choices[choice];
        redraw();
      }));
    };
    setAcross(defaultAcross(study));
    figure.controls.append(picker("Against", study.factors.map(({key}) => key), across, (index) => {
      setAcross(index);
      redraw();
    }), linesSlot);
    study.watch(redraw);
    return figure.element;
  });
}
