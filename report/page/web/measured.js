// Measured points over predicted ones.
/* exported validationPage */
/* global Figure, seriesStyle, html, picker, plainTable, groupBy, valueAxis, logAxis, counted,
   formatCount, formatBytes, formatTime, formatRate, formatRatio, formatPercent, formatChange,
   paintRanges, RANGE_NOTE */

/** For the hypotheses after the best, clear of its style and that of the measurements. */
const RIVAL_STYLES = [1, 2, 4, 5, 6];

function figureOfUnit(unit) {
  if (unit === "s") return {title: "Time", format: formatTime};
  return unit === "ratio" ? {title: "Ratio", format: formatRatio} :
    {title: "Bandwidth", format: formatRate};
}

function referenceName({kind}) {
  return kind === "closed-form" ? "formula" : kind;
}

function pointName({label, size}) {
  return [label, size !== undefined && formatBytes(size)].filter(Boolean).join(", ");
}

function plottedPoint(point, key, valueOf) {
  const ends = key === "predicted" && point.range;
  return {y: valueOf(point, point[key]), range: ends && ends.map((end) => valueOf(point, end)),
    point, key};
}

/** For each table of the case, its reference as dots over its prediction as a line. */
function curveSeries(compared, tables, valueOf) {
  return tables.flatMap(([label, points], index) => {
    const data = (key) => [...points].sort((a, b) => a.size - b.size)
      .map((point) => ({x: point.size, ...plottedPoint(point, key, valueOf)}));
    const alone = tables.length === 1;
    return [
      {...seriesStyle(alone ? 3 : index), label: alone ? referenceName(compared) : label,
        data: data("expected"), showLine: false},
      {...seriesStyle(index), label: alone ? "predicted" : "", data: data("predicted"),
        pointRadius: 0, pointStyle: "line"},
    ];
  });
}

function barSeries(compared, valueOf) {
  return [[referenceName(compared), "expected", 3], ["predicted", "predicted", 0]].map(
    ([label, key, style]) => ({...seriesStyle(style), label, maxBarThickness: 50,
      data: compared.points.map((point) =>
        ({x: pointName(point), ...plottedPoint(point, key, valueOf)}))}));
}

/** A case's points as a hypothesis predicts them. */
function pointsUnder({predicted}, cases, index) {
  return cases[index].points.map((point, at) => ({...point, range: undefined,
    predicted: predicted[index][at], error: predicted[index][at] / point.expected - 1}));
}

/** `shown` says what to plot of a point's values; `rivals` are hypotheses, the best first. */
function plotCase(figure, compared, shown, rivals) {
  const sizes = [...new Set(compared.points.map(({size}) => size))].sort((a, b) => a - b);
  const tables = [...groupBy(compared.points, ({label}) => label)];
  const bySize = sizes.every((size) => size > 0) && tables.some(([, {length}]) => length > 2);
  const datasets = bySize ? curveSeries(compared, tables, shown.of) : barSeries(compared, shown.of);
  if (rivals.length > 0) {
    datasets[1].label = rivals[0].label;
    datasets.push(...rivals.slice(1).map(({label, points}, index) => ({
      ...(bySize ? curveSeries(compared, [["", points]], shown.of) :
        barSeries({points}, shown.of))[1],
      ...seriesStyle(RIVAL_STYLES[index]), label, pointRadius: 0, pointStyle: "line"})));
  }
  figure.describe(`${shown.title}: ${compared.name}`,
    (compared.points.some((point) => point.range) ? `${RANGE_NOTE} ` : "") +
    (bySize ? "Lines are predictions. Dots are from " : "From ") + compared.source);
  figure.plot(bySize ? "line" : "bar", {datasets}, {
    scales: {
      x: bySize ? logAxis("Size", formatBytes, sizes) : {grid: {display: false}},
      y: valueAxis(shown, datasets),
    },
    overlay: paintRanges,
    hover: ({raw: {y, point, key}, dataset}) => `${pointName(point)}: ${shown.format(y)} ` +
      `${key === "expected" ? referenceName(compared) : dataset.label || key}; ` +
      `error ${formatChange(1 + point.error)}`,
  });
}

function warningText({code, message}) {
  return `Warning ${code}: ${message}`;
}

function warningBoxes(texts) {
  return texts.map((text) => html("p", {class: "caveats"}, text));
}

function codesText(cases) {
  return [...new Set(cases.flatMap(({warnings}) => warnings.map(({code}) => code)))].join(", ");
}

function measuredView(name, cases, ranking) {
  let caveats = [];
  const source = {imageNotes: () => [...caveats.map((text) => ({text, kind: "caveat"})),
    {text: `Compared by fabricsim: ${name}`, kind: "source"}]};
  const [own, rate] = [new Figure("measured", source), new Figure("measured-rate", source)];
  const warnings = html("div", {id: "case-warnings"});
  const show = (index) => {
    const compared = cases[index];
    caveats = compared.warnings.map(warningText);
    warnings.replaceChildren(...warningBoxes(caveats));
    const rivals = ranking.filter(({predicted}) => predicted).slice(0, 1 + RIVAL_STYLES.length)
      .map((each) => ({label: each.label, points: pointsUnder(each, cases, index)}));
    plotCase(own, compared, {...figureOfUnit(compared.unit), logarithmic: true, of: (_, y) => y},
      rivals);
    if (rate.showIf(compared.unit === "s" && compared.points.every((point) => point.size > 0))) {
      plotCase(rate, compared,
        {title: "Algorithm bandwidth", format: formatRate, of: (point, time) => point.size / time},
        rivals);
    }
  };
  const first = cases.indexOf(mostTelling(cases)[0][0]);
  show(first);
  return [
    html("section", {id: "selection", class: "card"}, html("div", {class: "controls"},
      picker("Case", cases.map((compared) => compared.name), first, show))),
    warnings,
    html("div", {class: "cards"}, own.element, rate.element),
  ];
}

/** The cases that say most about accuracy, and what to call their points. */
function mostTelling(cases) {
  const measured = cases.filter(({kind}) => kind === "measured");
  return [
    [measured.filter(({usedInFit}) => !usedInFit), "measurements that no fit has seen"],
    [measured, "measurements, all of them used in the fit"],
    [cases, "points"],
  ].find(([found]) => found.length > 0);
}

/** The sizes of the errors, and the share of measurements in their ranges, if they have any. */
function errorsOf(points) {
  const errors = points.map(({error}) => Math.abs(error)).sort((a, b) => a - b);
  const count = errors.length;
  const held = points.filter((point) => point.range)
    .map(({expected, range: [low, high]}) => low <= expected && expected <= high);
  return {
    median: formatPercent((errors[(count - 1) >> 1] + errors[count >> 1]) / 2),
    p90: formatPercent(errors[Math.ceil(9 * count / 10) - 1]),
    worst: formatPercent(errors[count - 1]),
    coverage: held.length > 0 ? formatPercent(held.filter(Boolean).length / held.length) : "",
  };
}

function accuracyText(cases) {
  const [judged, scope] = mostTelling(cases);
  const all = judged.flatMap(({points}) => points);
  const {median, p90, worst, coverage} = errorsOf(all);
  return `Over ${formatCount(all.length)} ${scope}, the median error is ${median} and the worst ` +
    `is ${worst}. Nine in ten are within ${p90}` +
    (coverage ? `, and the ranges hold ${coverage}.` : ".");
}

/** Leaves out the columns that are empty. */
function tableOf(rows) {
  const used = Object.keys(rows[0]).filter((title) => rows.some((row) => row[title]));
  return html("section", {class: "card"},
    plainTable(used, rows.map((row) => used.map((title) => row[title]))));
}

function caseRow(compared) {
  const {median, p90, worst, coverage} = errorsOf(compared.points);
  return {"Case": compared.name, "Kind": compared.kind,
    "Used in the fit": compared.usedInFit ? "yes" : "no", "Points": String(compared.points.length),
    "Median error": median, "90th percentile": p90, "Worst error": worst, "In range": coverage,
    "Warnings": codesText([compared])};
}

function hypothesisRow(each, cases) {
  if (!each.predicted) return {"Hypothesis": each.label, "Cut off": each.message};
  const {median, p90, worst} =
    errorsOf(cases.flatMap((_, index) => pointsUnder(each, cases, index)));
  return {"Hypothesis": each.label, "Plausible": each.plausible ? "yes" : "no",
    "Misfit": formatPercent(each.misfit), "Median error": median, "90th percentile": p90,
    "Worst error": worst, "Seeds": each.seeds > 0 && `best of ${each.seeds}`, "Cut off": ""};
}

function validationPage({name, warnings, cases, verdict, ranking}) {
  const warned = cases.filter((compared) => compared.warnings.length > 0);
  const caveats = warnings.filter(({message}) => message !== verdict).map(warningText);
  if (warned.length > 0) {
    caveats.unshift(`Warnings on ${warned.length} of ${counted(cases.length, "case")}: ` +
      `${codesText(warned)}. Select a case to read its own.`);
  }
  return [
    html("h1", {}, "Predictions and measurements"),
    html("p", {class: "note"}, `From ${name}`),
    html("section", {id: "findings", class: "card"},
      html("p", {class: "headline"}, verdict || accuracyText(cases)), warningBoxes(caveats)),
    ranking.length > 0 &&
      html("div", {id: "ranking"}, tableOf(ranking.map((each) => hypothesisRow(each, cases)))),
    measuredView(name, cases, ranking),
    html("h2", {}, ranking.length > 0 ? `All cases, for ${ranking[0].label}` : "All cases"),
    tableOf(cases.map(caseRow)),
  ];
}
