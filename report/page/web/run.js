// The selected run: its figures, and where its time and bytes go.
/* exported runSummaryView, loadsView, timelineView, algorithmText, limitText */
/* global figureOfRun, PALETTE, html, linearAxis, formatTime, formatRate, formatBytes, formatCost,
   formatPower, formatCount, formatPercent, formatRatio, formatRange, formatTokenPrice, counted,
   formatGoodput */

function algorithmText(run) {
  return (run.algorithm || "") + (run.inter_node ? `/${run.inter_node}` : "") +
    (run.protocol ? ` (${run.protocol})` : "");
}

function limitText(run) {
  const [link] = run.hottest_links;
  return run.limited_by === "link" && link ? `${link.tier} links` : run.limited_by;
}

function reliabilityFigures(reliability) {
  return [
    ["Expected interruptions", reliability.expected_interruptions.toFixed(2)],
    ["Chance of none", formatPercent(reliability.chance_of_none)],
    ["Checkpoint", reliability.checkpoint && `${formatBytes(reliability.checkpoint.size_bytes)} ` +
      `in ${formatTime(reliability.checkpoint.time_s)}`],
    ["Goodput", "goodput" in reliability && formatGoodput(reliability.goodput)],
  ];
}

function workText(run) {
  if (run.jobs) return counted(run.jobs.length, "job");
  if (run.trace) return run.trace.step || "trace";
  return `${run.collective}, ${run.training ? run.training.model : formatBytes(run.size_bytes)}`;
}

function runFigures(study, run) {
  return [
    [run.training || run.trace ? "Step time" : "Time",
      (run.method === "approximate" ? "≈ " : "") + formatTime(run.time_s)],
    ["Range", run.time_range_s && formatRange(run.time_range_s)],
    ["Measured", study.samplesOf(run).map(({sample: [, time]}) => formatTime(time)).join(", ")],
    ["Recorded", run.trace && run.trace.measured_s && formatTime(run.trace.measured_s)],
    ["Tokens a second", run.training && formatCount(run.training.tokens_per_s)],
    ["Bus bandwidth", run.busbw_bytes_per_s > 0 && formatRate(run.busbw_bytes_per_s)],
    [`Speed-up over ${study.baseline}`, run.speedup && formatRatio(run.speedup)],
    ["Limited by", limitText(run)],
    ["Work", workText(run)],
    ["Algorithm", !run.training && algorithmText(run)],
    ["Costs", run.costs],
    ["Ranks", formatCount(run.ranks)],
    ["Network cost", formatCost(run.cost_usd)],
    ["Network power", formatPower(run.power_w)],
    ["Whole bill", run.total_cost_usd && formatCost(run.total_cost_usd)],
    ["A million tokens",
      run.usd_per_million_tokens && formatTokenPrice(run.usd_per_million_tokens)],
    ...run.reliability ? reliabilityFigures(run.reliability) : [],
  ];
}

function runSummary(study, run) {
  if (!run) return [html("p", {}, "This point is missing: it has not been run.")];
  if (run.status !== "ok") return [html("p", {}, `${run.status}: ${run.message}`)];
  const figures = runFigures(study, run).filter(([, value]) => value);
  // The findings just above have the warnings of a lone run.
  const warnings = study.factors.length > 0 ? study.warningTexts([run]) : [];
  return [
    html("dl", {class: "figures"}, figures.map(([name, value]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, value)))),
    html("div", {}, warnings.map((text) => html("p", {class: "caveats"}, text))),
    html("p", {class: "note"}, study.pricesAssume, " ",
      run.reliability && `Interruptions and goodput assume that ${run.reliability.assumes}.`),
  ];
}

function runSummaryView(study) {
  const card = html("div", {id: "run", class: "card wide"});
  study.watch(() => card.replaceChildren(...runSummary(study, study.selected)));
  return card;
}

function busyBars(labels, datasets, hover) {
  return ["bar", {labels, datasets: datasets.map((set) => ({...set, maxBarThickness: 24}))}, {
    indexAxis: "y",
    scales: {x: linearAxis("Busy, as a share of the run", formatPercent, {suggestedMax: 1}),
      y: {grid: {display: false}}},
    hover,
  }];
}

function plotTiers(figure, run) {
  const tiers = Object.entries(run.tier_load);
  const bars = (label, key, backgroundColor) =>
    ({label, backgroundColor, data: tiers.map(([, load]) => load[key])});
  figure.describe("Load per tier", "A link is busy for its bytes over its full rate.", [run]);
  figure.plot(...busyBars(tiers.map(([tier]) => tier),
    [bars("Busiest link", "peak_utilization", PALETTE[0]),
      bars("Mean of the links used", "mean_utilization", PALETTE[5])],
    ({raw, label, dataset}) => `${dataset.label}: ${formatPercent(raw)}. The tier carries ` +
      `${formatBytes(run.tier_bytes[label])} on ` +
      counted(run.tier_load[label].links_used, "link")));
}

function plotHottestLinks(figure, run) {
  const links = run.hottest_links;
  figure.describe("Hottest links", "Each direction of a link counts on its own.", [run]);
  figure.plot(...busyBars(links.map(({link}) => link),
    [{backgroundColor: PALETTE[3], data: links.map((link) => link.utilization)}],
    ({raw, dataIndex}) => `${links[dataIndex].tier}: ${formatPercent(raw)} busy with ` +
      formatBytes(links[dataIndex].bytes)));
}

function loadsView(study) {
  const ifLoaded = (run) => run.status === "ok" && run.hottest_links.length > 0 && run;
  return [figureOfRun("tiers", study, ifLoaded, plotTiers),
    figureOfRun("links", study, ifLoaded, plotHottestLinks)];
}

/** The run's listed flows, its named ops or else its phases, each as {name, start_s, end_s}. */
function spansOf(run) {
  const named = (flow, row) => ({name: `flow ${row}: ${flow.src} to ${flow.dst}`, ...flow});
  if (run.flows) return run.flows.map(named);
  let clock = 0;
  return run.ops || (run.phases || []).map((phase) =>
    ({name: phase.name, start_s: clock, end_s: clock += phase.time_s}));
}

function timelineView(study) {
  const ifSeveral = (run) => spansOf(run).length > 1 && spansOf(run);
  return figureOfRun("timeline", study, ifSeveral, (figure, spans, {ops, opCount, flows}) => {
    figure.body.style.height = `${70 + (spans.length > 12 ? 18 : 32) * spans.length}px`;
    const cut = opCount && `The first ${spans.length} of ${opCount} ops; --format json has all.`;
    figure.describe(`${flows ? "Flows" : ops ? "Ops" : "Phases"} over time`, cut, [study.selected]);
    figure.plot("bar", {labels: spans.map(({name}) => name), datasets: [{
      data: spans.map((span) => [span.start_s, span.end_s]),
      backgroundColor: PALETTE[0],
      maxBarThickness: 24,
    }]}, {
      indexAxis: "y",
      scales: {x: linearAxis("Time", formatTime),
        y: {grid: {display: false}, ticks: {autoSkip: false}}},
      hover: ({label, raw: [start, end]}) =>
        `${label}: ${formatTime(end - start)}, from ${formatTime(start)}`,
    });
  }, {wide: true});
}
