// Measured points over predicted ones.
/* exported validationPage */
/* global Figure, seriesStyle, html, picker, plainTable, groupBy, valueAxis, logAxis, counted,
   formatCount, formatBytes, formatTime, formatRate, formatRatio, formatPercent, formatChange */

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

/** For each table of the case, its reference as dots over its prediction as a line. */
function curveSeries(compared, tables, valueOf) {
  return tables.flatMap(([label, points], index) => {
    const data = (key) => [...points].sort((a, b) => a.size - b.size)
      .map((point) => ({x: point.size, y: valueOf(point, point[key]), point, key}));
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
        ({x: pointName(point), y: valueOf(point, point[key]), point, key}))}));
}

/** `shown` says what to plot of a point's expected or predicted value. */
function plotCase(figure, compared, shown) {
  const sizes = [...new Set(compared.points.map(({size}) => size))].sort((a, b) => a - b);
  const tables = [...groupBy(compared.points, ({label}) => label)];
  const bySize = sizes.every((size) => size > 0) && tables.some(([, {length}]) => length > 2);
  const datasets = bySize ? curveSeries(compared, tables, shown.of) : barSeries(compared, shown.of);
  const values = datasets.flatMap(({data}) => data.map(({y}) => y));
  figure.describe(`${shown.title}: ${compared.name}`,
    (bySize ? "Lines are predictions. Dots are from " : "From ") + compared.source);
  figure.plot(bySize ? "line" : "bar", {datasets}, {
    scales: {
      x: bySize ? logAxis("Size", formatBytes, sizes) : {grid: {display: false}},
      y: valueAxis(shown, values),
    },
    hover: ({raw: {y, point, key}}) => `${pointName(point)}: ${shown.format(y)} ` +
      `${key === "expected" ? referenceName(compared) : key}; ` +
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

function measuredView(name, cases) {
  let caveats = [];
  const source = {imageNotes: () => [...caveats.map((text) => ({text, kind: "caveat"})),
    {text: `Compared by fabricsim: ${name}`, kind: "source"}]};
  const [own, rate] = [new Figure("measured", source), new Figure("measured-rate", source)];
  const warnings = html("div", {id: "case-warnings"});
  const show = (index) => {
    const compared = cases[index];
    caveats = compared.warnings.map(warningText);
    warnings.replaceChildren(...warningBoxes(caveats));
    plotCase(own, compared, {...figureOfUnit(compared.unit), logarithmic: true, of: (_, y) => y});
    if (rate.showIf(compared.unit === "s" && compared.points.every((point) => point.size > 0))) {
      plotCase(rate, compared,
        {title: "Algorithm bandwidth", format: formatRate, of: (point, time) => point.size / time});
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

function accuracyText(cases) {
  const [judged, scope] = mostTelling(cases);
  const errors = judged.flatMap(({points}) => points.map(({error}) => Math.abs(error)))
    .sort((a, b) => a - b);
  const median = (errors[(errors.length - 1) >> 1] + errors[errors.length >> 1]) / 2;
  return `Over ${formatCount(errors.length)} ${scope}, the ` +
    `median error is ${formatPercent(median)} and the worst is ${formatPercent(errors.pop())}.`;
}

function validationPage({name, warnings, cases}) {
  const warned = cases.filter((compared) => compared.warnings.length > 0);
  const caveats = warnings.map(warningText);
  if (warned.length > 0) {
    caveats.unshift(`Warnings on ${warned.length} of ${counted(cases.length, "case")}: ` +
      `${codesText(warned)}. Select a case to read its own.`);
  }
  return [
    html("h1", {}, "Predictions and measurements"),
    html("p", {class: "note"}, `From ${name}`),
    html("section", {id: "findings", class: "card"},
      html("p", {class: "headline"}, accuracyText(cases)), warningBoxes(caveats)),
    measuredView(name, cases),
    html("h2", {}, "All cases"),
    html("section", {class: "card"}, plainTable(
      ["Case", "Kind", "Used in the fit", "Points", "Median error", "Worst error",
        ...warned.length > 0 ? ["Warnings"] : []],
      cases.map((compared) => [compared.name, compared.kind, compared.usedInFit ? "yes" : "no",
        String(compared.points.length), formatPercent(compared.medianError),
        formatPercent(compared.worstError), ...warned.length > 0 ? [codesText([compared])] : []]))),
  ];
}
