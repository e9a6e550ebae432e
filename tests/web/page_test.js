// Opens reports in headless Chromium and uses them as a reader would.
"use strict";
/* global Chart */
const assert = require("assert/strict");
const fs = require("fs");
const path = require("path");
const {test} = require("node:test");
const {Browser} = require("./browser.js");
const {scratch, fabricsim, writeScenario, sourcePath} = require("./support.js");

const LINK = {bandwidth: "50GB/s", latency: "500ns"};
const THIN_OR_WIDE = {
  name: "Thin or wide",
  fabric: {type: "fat-tree", gpus: 32, radix: 16, link: LINK, routing: "spray"},
  workload: {collective: "alltoall"},
  sweep: {"workload.size": ["1 KiB", "1 MiB", "1 GiB"]},
  variants: {wide: {}, thin: {"fabric.oversubscription": 3}, spare: {"fabric.upper": "full"}},
  baseline: "wide",
};
const THIN_SPINE = {
  node: {preset: "dgx-h100"},
  fabric: {type: "fat-tree", nodes: 16, radix: 32, routing: "spray"},
  workload: {collective: "alltoall", size: "256MiB"},
};
const SMALL_STEP = {
  node: {gpus: 2, scale_up: {bandwidth: "450GB/s"}},
  fabric: {type: "rail-optimized", nodes: 4},
  workload: {training: {model: {layers: 4, hidden: 1024}, tp: 2, pp: 2, dp: 2, sequence: 1024,
    global_batch: 8, gpu_flops: "400TFLOP/s"}},
};

let browser;

function succeed(...args) {
  const {status, stdout, stderr} = fabricsim(...args);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Runs the scenario into the folder `name`, opens its report, and returns its runs. */
async function openRun(name, scenario) {
  const printed = succeed("run", writeScenario(`${name}.yaml`, scenario), "--format", "json",
    "--out", name, "--report", `${name}.html`);
  await browser.open(path.join(scratch, `${name}.html`));
  return JSON.parse(printed).runs;
}

async function openReport(...sources) {
  const name = `report-of-${sources.join("-")}.html`;
  succeed("report", ...sources, "--out", name);
  await browser.open(path.join(scratch, name));
}

async function textOf(selector) {
  return (await browser.texts(selector)).join("\n").replace(/\u00a0/g, " ");
}

/** The plot's series, once it is known to have put colour on its canvas. */
async function plotted(id) {
  const {coloured, series} = await browser.evaluate((wanted) => {
    const canvas = document.querySelector(`#${wanted} canvas`);
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) count += Math.abs(data[at] - data[at + 2]) > 80;
    const value = (point) => typeof point === "number" ? point : point.y;
    return {coloured: count, series: Chart.getChart(canvas).data.datasets
      .map((set) => [set.label, set.data.map(value)])};
  }, id);
  assert.ok(coloured > 100, `#${id} is blank`);
  return Object.fromEntries(series);
}

function assertNear(actual, expected) {
  assert.ok(Math.abs(actual / expected - 1) < 1e-5, `${actual} is not ${expected}`);
}

async function findsAndPlots() {
  const runs = await openRun("thin", THIN_OR_WIDE);
  assert.match(await textOf("#findings .headline"), /spare and wide tie.* 1 GiB/);
  assert.match(await textOf("#findings"), /cheapest fabric within 5% of the fastest is wide/);
  for (const [id, field] of [["time", "time_s"], ["busbw", "busbw_bytes_per_s"]]) {
    const {thin} = await plotted(id);
    runs.filter((run) => run.variant === "thin")
      .forEach((run, at) => assertNear(thin[at], run[field]));
  }
  const cost = await plotted("cost");
  assert.deepEqual([cost["Pareto front"].length, cost["Other designs"].length], [2, 1]);
  await plotted("tiers");
  await plotted("links");
  assert.equal((await browser.texts("#winners .pickable")).length, 9);
  assert.match(await textOf("#fabric svg"), /4 leaf switches/);
  assert.match(await textOf("#scenario"), /"fabric.oversubscription": 3/);
}

async function showsADesign() {
  const markup = "<img src=x onerror=alert(1)>";
  const scenario = {...THIN_OR_WIDE, name: markup, sweep: {"workload.size": ["1 GiB"]},
    variants: {[markup]: {}, thin: {"fabric.oversubscription": 3}}, baseline: null};
  const found = JSON.parse(succeed("design", writeScenario("design.yaml", scenario), "--stress",
    "scattered", "--format", "json", "--report", "design.html"));
  await browser.open(path.join(scratch, "design.html"));
  assert.ok((await textOf("#findings .headline")).includes(`of the fastest is ${markup}.`));
  assert.deepEqual(await browser.texts("img"), []);
  const series = await plotted("cost");
  assert.equal(series["Pareto front"].length, 2);
  assertNear(series.Choice[0], found.choice.time_s);
  assert.match(await textOf("#bill"), /switch ports/);
  assert.match(await textOf("#neighbours"), /next cheaper design is thin/);
  assert.match(await textOf("#stress"), /scattered placement/);
}

async function plotsQueuesAndPauses() {
  const printed = succeed("run", "kv-cache-priority", "--engine", "packet", "--format", "json",
    "--set", "variants=null", "--report", "packets.html");
  await browser.open(path.join(scratch, "packets.html"));
  const {tiers} = JSON.parse(printed).runs[0].packets;
  assertNear(Math.max(...(await plotted("queues")).host), tiers.host.max_queue_bytes);
  assertNear(Math.max(...(await plotted("pauses")).host), Math.max(...tiers.host.paused_ports));
  assert.match(await textOf("#packet-counts"), /leaf_spine/);
}

async function selectsRuns() {
  await browser.enter('#selection [name="variant"]', "thin");
  assert.match(await textOf("#run"), /leaf_spine links/);
  assert.match(await textOf("#fabric svg"), /3 leaf switches3:1 down to up/);
  await browser.click("#winners .pickable");
  assert.match(await textOf("h2"), /One run: wide, 1 KiB/);

  const point = await browser.evaluate(() => {
    const {x, y} = Chart.getChart(document.querySelector("#time canvas")).getDatasetMeta(1).data[2];
    return {x, y};
  });
  await browser.hover("#time canvas", point);
  assert.match(await browser.evaluate(() =>
    Chart.getChart(document.querySelector("#time canvas")).tooltip.body[0].lines[0]),
  /^thin, 1 GiB: [\d.]+ ms$/);
  await browser.click("#time canvas", point);
  assert.match(await textOf("h2"), /One run: thin, 1 GiB/);

  await browser.enter('#time [name="Against"]', "variant");
  assert.deepEqual(Object.keys(await plotted("time")), ["1 KiB", "1 MiB", "1 GiB"]);
}

async function sortsAndFilters() {
  const firstRow = async () => (await browser.texts("#table tbody tr:first-child td")).slice(0, 2);
  await browser.click('#table [name="time"]');
  assert.equal((await firstRow())[1], "1 KiB");
  await browser.click('#table [name="time"]');
  assert.deepEqual(await firstRow(), ["thin", "1 GiB"]);
  await browser.enter("#table input", "spare mib");
  assert.equal((await browser.texts("#table tbody tr")).length, 1);
  await browser.click("#table tbody tr");
  assert.match(await textOf("h2"), /One run: spare, 1 MiB/);
}

async function savesImages() {
  await browser.download("#busbw .save");
  assert.equal(fs.readFileSync(path.join(scratch, "busbw.png"), "latin1").slice(1, 4), "PNG");
  await browser.download("#fabric .save");
  assert.match(fs.readFileSync(path.join(scratch, "fabric.svg"), "utf8"), /^<svg xmlns=/);
}

async function stepsThroughSchedules() {
  await openRun("torus", {
    fabric: {type: "torus", dims: [16], link: LINK},
    workload: {collective: "reducescatter", size: "16MiB", multiport: false},
    sweep: {"workload.algorithm": ["ring", "swing"]},
  });
  await browser.enter("#selection select", "ring");
  assert.match(await textOf("#schedule .step"), /steps 0 to 14.* carries 1 MiB in 1 /);
  // Swing's partners are 1, 1, 3 and 5 links away, and its messages halve.
  await browser.enter("#selection select", "swing");
  assert.match(await textOf("#schedule .step"), /Step 0\b.* carries 8 MiB .* has 1 link/);
  await browser.click('#schedule [name="Next"]');
  await browser.click('#schedule [name="Next"]');
  assert.match(await textOf("#schedule .step"), /Step 2\b.* 4 MiB in 2 messages.* 3 links/);
  assert.match(await textOf("#schedule title"), /gpu0\/\+axis0: 4 MiB/);
  await browser.enter("#schedule input", "3");
  assert.match(await textOf("#schedule .step"), /Step 3\b.* 5 links/);
}

async function showsTraining() {
  const [run] = await openRun("training", SMALL_STEP);
  const parts = await plotted("breakdown");
  assertNear(Object.values(parts).flat().reduce((sum, time) => sum + time), run.time_s);
  assert.match(await textOf("#dimensions"), /tp \(tensor\).*scale_up/);
  assert.match(await textOf("#traffic title"), /from rank 0 to rank 1/);
  assert.match(await textOf("#pipeline .note"), /The fullest GPU peaks at .*activations/);
  const passes = await browser.texts("#pipeline title");
  assert.equal(passes.filter((text) => text.startsWith("forward")).length, 2 * 4);
}

function madeUpValidation(error) {
  const points = [1024, 2048, 4096].map((size) =>
    ({size_bytes: size, expected: size / 1e9, predicted: (1 + error) * size / 1e9, error}));
  return {version: 1, cases: [{name: "made up", source: "this test", kind: "measured",
    used_in_fit: false, unit: "s", median_error: error, worst_error: error, points}]};
}

async function showsMeasurements() {
  writeScenario("measured.json", madeUpValidation(0.1));
  await openReport("thin", "torus", "measured.json");
  assert.deepEqual(await browser.texts("#tabs button"), ["Thin or wide", "torus", "Measurements"]);
  await browser.click("#tabs button:last-child");
  assert.match(await textOf("#findings"), /3 measurements that no fit has seen.* is 10%/);
  assertNear((await plotted("measured")).measured[2], 4096e-9);
  assertNear((await plotted("measured-rate")).predicted[0], 1e9 / 1.1);
}

async function namesWhatIsMissing() {
  const scenario = {...THIN_OR_WIDE, sweep: {"workload.size": ["1KiB"]},
    variants: {wide: {}, cut: {failures: [{gpu: 3}]}, later: {"fabric.radix": 8}}};
  fabricsim("run", writeScenario("part.yaml", scenario), "--out", "part");
  const runFiles = fs.readdirSync(path.join(scratch, "part", "runs"))
    .map((name) => path.join(scratch, "part", "runs", name));
  fs.rmSync(runFiles.find((file) => JSON.parse(fs.readFileSync(file)).result.variant === "later"));
  assert.match(fabricsim("report", "part", "--out", "part.html").stderr, /1 of 3 points missing/);
  await openReport("part");
  assert.match(await textOf(".caveats"), /missing: later, .*1 of 2 runs unreachable: cut/);
  assert.match(await textOf("#missing"), /later/);
  await browser.enter("#selection select", "cut");
  assert.match(await textOf("#run"), /^unreachable: /);
}

async function keepsTextAsText() {
  const name = "</title></script><script>alert(1)</script> &amp; {data}";
  const variant = "<img src=x onerror=alert(2)><!--<script>";
  await openRun("markup",
    {...THIN_OR_WIDE, name, variants: {[variant]: {}, "=1+1": {}}, baseline: variant});
  assert.equal(await browser.evaluate(() => document.title), name);
  assert.equal(await textOf("h1"), name);
  assert.deepEqual(await browser.texts('#selection [name="variant"] option'), [variant, "=1+1"]);
  assert.ok((await textOf("#findings")).includes(variant));
  assert.equal((await browser.texts("img")).length, 0);
}

async function showsAReplay() {
  const markup = "<img src=x onerror=alert(3)>";
  fs.writeFileSync(path.join(scratch, "rank0.json"),
    fs.readFileSync(sourcePath("scenarios/data/ddp-step.json"), "utf8")
      .replaceAll('Name": "0"', `Name": "${markup}"`));
  await openRun("replay", {fabric: {type: "fat-tree", gpus: 16},
    workload: {trace: {path: "rank0.json", ranks: 16}}});
  assert.match(await textOf("#replay-times"), /recorded\s*101 ms\s*96 ms\s*3.5 ms/);
  assert.ok((await browser.texts("#replay svg title")).length >= 4);
  assert.ok((await textOf(".caveats")).includes(markup));
  assert.equal((await browser.texts("img")).length, 0);
}

/** The words on a figure's saved image, which is an SVG file or a canvas. */
async function savedWords(id) {
  const painted = await paintedDuring(() => browser.download(`#${id} .save`));
  const file = path.join(scratch, `${id}.svg`);
  if (!await browser.evaluate((wanted) => Boolean(document.querySelector(`#${wanted} svg`)), id)) {
    return painted.map(({text}) => text).join("");
  }
  return browser.evaluate((markup) => [...new DOMParser().parseFromString(markup, "image/svg+xml")
    .querySelectorAll("text")].map((text) => text.textContent).join(""),
  fs.readFileSync(file, "utf8"));
}

/** The text that `action` paints on canvases, with its extent and the last line drawn before it. */
async function paintedDuring(action) {
  await browser.evaluate(() => {
    const {prototype} = CanvasRenderingContext2D;
    window.painted = [];
    if (window.watchingPaint) return;
    window.watchingPaint = true;
    const {fillText, moveTo} = prototype;
    prototype.moveTo = function(x, y) {
      this.lineStart = {x, y};
      moveTo.call(this, x, y);
    };
    prototype.fillText = function(text, x, y) {
      window.painted.push({text, x, y, width: this.measureText(text).width, from: this.lineStart});
      fillText.call(this, text, x, y);
    };
  });
  await action();
  return browser.evaluate(() => window.painted);
}

function inChart(id, work) {
  return browser.evaluate(`(wanted) => (${work})(Chart.getChart(document.querySelector(wanted)))`,
    `#${id} canvas`);
}

async function marksGaps() {
  writeScenario("gaps.yaml", {...THIN_SPINE, name: "Gaps", workload: {collective: "allreduce",
    algorithm: "hierarchical"}, sweep: {"fabric.oversubscription": [1, 2, 3, 7],
    "workload.size": ["1 MiB", "32 MiB", "1 GiB"]}});
  for (const shard of ["0/4", "1/4", "3/4"]) {
    succeed("run", "gaps.yaml", "--out", "gaps", "--shard", shard);
  }
  await openReport("gaps");
  // Shard 2 holds points 2, 5 and 8: 1 GiB at all but the thinnest spine.
  assert.match(await textOf(".headline"), /no winner is known at 1 GiB/);
  assert.match(await textOf("#findings"), /No fabric is recommended/);
  assert.equal((await plotted("time"))["oversubscription 2"][2], null);
  assert.match(await textOf("#time .note"), /Gaps are left for 3 points/);
  assert.equal((await textOf("#winners text")).match(/missing/g).length, 3);
  for (const id of ["winners", "time"]) {
    assert.match(await savedWords(id),
      /3 of 12 points missing: .*=3, workload.size=1 GiB\.Gaps \(9 runs of 12, .*Selected run/);
  }
}

async function marksUnfinishedRuns() {
  fabricsim("run", writeScenario("cut.yaml", {...THIN_OR_WIDE,
    variants: {wide: {}, cut: {failures: [{gpu: 3}]}, wrong: {"workload.ranks": 99}}}),
  "--report", "cut.html");
  await browser.open(path.join(scratch, "cut.html"));
  assert.match(await textOf(".headline"), /^wide is fastest from 1 KiB to 1 GiB/);
  assert.match(await savedWords("winners"),
    /(× unreachable× refused.*){3}3 of 9 runs unreachable: cut.*3 of 9 runs refused: wrong/);
}

async function findsACrossoverAtATie() {
  await openRun("crossovers", {
    fabric: {type: "torus", dims: [8, 8]},
    workload: {collective: "allreduce"},
    sweep: {"workload.algorithm": ["ring", "swing", "trivance"],
      "workload.size": {from: "1KiB", to: "1GiB", factor: 2}},
  });
  assert.match(await textOf(".headline"), /tie at 4 MiB.*crossovers are near 600 KiB and 4.1 MiB/);
}

async function filtersBySize() {
  const filtered = async (words) => {
    await browser.enter("#table input", words);
    return (await browser.texts("#table tbody td:nth-child(-n+2)")).join();
  };
  assert.equal(await filtered("swing 4 KiB"), "swing,4 KiB");
  assert.equal(await filtered("1MiB"), "ring,1 MiB,swing,1 MiB,trivance,1 MiB");
  assert.equal(await filtered("triv 2mib"), "trivance,2 MiB");
  assert.equal(await filtered("[ (.*"), "");
}

async function stepsAtTheSelectedSize() {
  await browser.enter('#selection [name="workload.algorithm"]', "swing");
  for (const size of ["1 GiB", "4 MiB"]) {
    await browser.enter('#selection [name="workload.size"]', size);
    const listed = succeed("schedule", "crossovers.yaml", "--set", "workload.algorithm=swing",
      "--set", `workload.size=${size}`);
    const [, first, carried] = listed.match(/^(\d+) .* ([\d.]+ [KM]iB) +[\d.]+ .s$/m);
    const caption =
      new RegExp(`Step ${first}\\b[^:]*: the busiest link, \\S+, carries ${carried} `);
    assert.match(await textOf("#schedule .step"), caption);
    assert.match(await savedWords("schedule"), caption);
    assert.match(await textOf("#schedule .note"), new RegExp(`allreduce of ${size} `));
  }
}

async function namesEachCost() {
  await openRun("costs", {...THIN_SPINE, sweep: {"fabric.oversubscription": [1, 2, 4],
    "workload.algorithm": ["direct", "pairwise", "bruck"]}});
  const painted = await paintedDuring(() => inChart("cost", (chart) => chart.draw()));
  const {points, least, legend} = await inChart("cost", (chart) => ({
    points: chart.data.datasets.slice(0, 2).flatMap(({data}, set) => data.map(({name}, index) =>
      ({name, ...chart.getDatasetMeta(set).data[index].getCenterPoint()}))),
    least: chart.scales.x.min,
    legend: chart.legend.legendItems.map(({text}) => text),
  }));
  assert.equal(points.length, 9);
  const names = points.map((point) => {
    const name = painted.find(({text, from}) => point.name.endsWith(text) && text.includes("+") &&
      Math.hypot(from.x - point.x, from.y - point.y) < 1);
    assert.ok(name, `no line leads from ${point.name} to its name`);
    return name;
  });
  const covers = (name, {x, y, width = 0}) =>
    Math.abs(name.y - y) < 11 && name.x < x + width && x < name.x + name.width;
  for (const name of names) {
    assert.deepEqual([...names, ...points].filter((other) => covers(name, other)), [name]);
  }
  assert.ok(least >= 0);
  assert.match(await textOf("#findings"), /fastest is oversubscription 1\./);
  assert.deepEqual(legend.slice(2), ["Choice: oversubscription 1", "Within 5% of the fastest"]);
}

async function plotsMedianCosts() {
  const runs = await openRun("seeds", {
    fabric: {type: "fat-tree", gpus: 32, radix: 16, link: LINK, routing: "ecmp"},
    workload: {collective: "sendrecv", shift: 16, size: "64MiB"},
    sweep: {"fabric.oversubscription": [1, 2, 4], "model.seed": [1, 2, 3, 4, 5]},
  });
  const medians = [0, 5, 10].map((first) =>
    runs.slice(first, first + 5).map((run) => run.time_s).sort((a, b) => a - b)[2]).sort();
  for (const seed of ["1", "2"]) {
    await browser.enter('#selection [name="model.seed"]', seed);
    const cost = await plotted("cost");
    [...cost["Pareto front"], ...cost["Other designs"] || []].sort()
      .forEach((time, at) => assertNear(time, medians[at]));
  }
}

async function choosesForFullNodesToo() {
  await openRun("filled", {...THIN_SPINE,
    sweep: {"fabric.oversubscription": [1, 2, 4], "workload.gpus_per_node": [2, 8]}});
  assert.match(await textOf("#findings"), /within 5% of the fastest is oversubscription 1\./);
}

async function drawsDeadParts() {
  await openRun("dead", {...THIN_SPINE, sweep: {failures:
    [[], [{switch: "spine0"}, {switch: "spine1"}], [{link: "leaf2/up3", bandwidth: "50%"}]]}});
  const harmed = async (choice) => {
    await browser.enter("#selection select", (await browser.texts("#selection option"))[choice]);
    return (await browser.texts("#fabric g > title")).filter((text) => text.includes("down"));
  };
  assert.deepEqual(await harmed(0), []);
  assert.deepEqual(await harmed(1), ["spine0, down", "spine1, down"]);
  // A spine of radix 32 has a link on every port.
  assert.match(await textOf("#fabric .note"), /Down \(dotted\): 64 leaf_spine links/);
  assert.deepEqual(await harmed(2), []);
  assert.match(await textOf("#fabric path > title"), /leaf2 to spine\d: 1 link, slowed/);

  await openRun("broken", {fabric: {type: "torus", dims: [4, 4]}, failures: [{link: "gpu0/+x"}],
    workload: {collective: "allreduce", size: "1MiB"}});
  assert.equal((await textOf("#fabric title")).match(/, down/g).length, 1);
  assert.match(await textOf("#schedule title"), /gpu0\/\+axis0: down/);
}

async function showsAllOrSaysSo() {
  const chain = (length) => Array.from({length}, (_, at) =>
    ({name: `op${at}`, compute: "1ms", after: at > 0 ? [`op${at - 1}`] : []}));
  const ticks = (id) => inChart(id, (chart) => chart.scales.y.ticks.length);
  await openRun("ops", {fabric: {type: "fat-tree", gpus: 2},
    variants: {long: {"workload.ops": chain(60)}, longer: {"workload.ops": chain(120)}}});
  await browser.enter("#selection select", "long");
  assert.equal(await ticks("timeline"), 60);
  await browser.enter("#selection select", "longer");
  assert.match(await textOf("#timeline .note"),
    new RegExp(`first ${await ticks("timeline")} of 120`));

  await openRun("layouts", {...SMALL_STEP, sweep: {"workload.training.microbatch": [1, 2],
    "fabric.link.latency": {from: "1us", to: "12us", step: "1us"}}});
  assert.equal(await ticks("breakdown"), 24);
}

async function keepsValidationsApart() {
  writeScenario("fitted.json", madeUpValidation(0.02));
  await openReport("measured.json", "fitted.json");
  assert.deepEqual(await browser.texts("#tabs button"), ["measured.json", "fitted.json"]);
  assert.match(await textOf("#findings"), /Over 3 .* median error is 10%/);
  await browser.click("#tabs button:last-child");
  assert.match(await textOf("#findings"), /Over 3 .* median error is 2%/);
  assert.match(await savedWords("measured"), /fitted\.json/);
}

async function showsWarnings() {
  await openRun("warned", {...THIN_OR_WIDE, variants: {wide: {}, few: {"workload.ranks": 4}}});
  assert.match(await textOf("#findings .caveats"), /Warning other-work \(3 runs\): the baseline/);
  assert.match(await savedWords("time"), /Warning other-work/);
  assert.equal((await textOf("#table tbody")).match(/⚠/g).length, 3);
  await browser.enter('#selection [name="variant"]', "few");
  assert.match(await textOf("#run"), /Warning other-work/);
  assert.doesNotMatch(await textOf("#run"), /Speed-up/);
  await browser.enter('#selection [name="variant"]', "wide");
  assert.doesNotMatch(await textOf("#run") + await savedWords("tiers"), /other-work/);
}

async function showsWarningsOfLogs() {
  const log = (name) => sourcePath("tests", "faults", name);
  succeed("validate", log("cluster.yaml"), log("two-nodes-all_reduce.log"),
    log("one-node-all_reduce.log"), log("no-mpi.log"), "--nodes", "2", "--report", "logs.html");
  await browser.open(path.join(scratch, "logs.html"));
  assert.match(await textOf("#findings"), /1 of 2 cases: assumed-nodes.*left-out: .*no-mpi.log/s);
  assert.equal(await textOf("#case-warnings"), "");
  await browser.enter("#selection select", "allreduce on 2 x 4 GPUs");
  assert.match(await textOf("#case-warnings"), /Warning assumed-nodes: .*read as 2 x 4/);
  assert.match(await savedWords("measured"), /Warning assumed-nodes/);
}

/** Rewrites what `run --out` stored of each run. */
function editStored(folder, edit) {
  const runs = path.join(scratch, folder, "runs");
  for (const file of fs.readdirSync(runs).map((name) => path.join(runs, name))) {
    const record = JSON.parse(fs.readFileSync(file, "utf8"));
    edit(record.result);
    fs.writeFileSync(file, JSON.stringify(record));
  }
}

async function drawsRanges() {
  const runs = await openRun("ranged", {...THIN_OR_WIDE, sweep: {"workload.size": ["1GiB", "2GiB"]},
    variants: {wide: {}, slow: {"fabric.link.bandwidth": "40GB/s"}}});
  assert.doesNotMatch(await textOf("#findings"), /doubt/);
  editStored("ranged", (run) => { run.time_range_s = [0.9 * run.time_s, 1.3 * run.time_s]; });
  await openReport("ranged");
  // The opacity between the two sizes, at these multiples of slow's time.
  const [inside, outside] = await browser.evaluate((factors) => {
    const {canvas, ctx, scales, data, currentDevicePixelRatio: zoom} =
      Chart.getChart(document.querySelector("#time canvas"));
    const pixels = ctx.getImageData(0, 0, canvas.width, canvas.height).data;
    const [small, large] = data.datasets[1].data;
    const between = (key) => 0.3 * small[key] + 0.7 * large[key];
    const x = Math.round(zoom * scales.x.getPixelForValue(between("x")));
    // A grid line may cross one pixel, but not both.
    return factors.map((factor) => Math.min(...[0, 5].map((higher) => {
      const y = Math.round(zoom * scales.y.getPixelForValue(factor * between("y"))) - higher;
      return pixels[4 * (y * canvas.width + x) + 3];
    })));
  }, [1.2, 1.4]);
  assert.ok(inside > 0);
  assert.equal(outside, 0);
  // Slow takes 50/40 as long, which the range of wide holds.
  assert.match(await textOf("#findings .headline"), /wide is fastest.*\(within doubt\)/);
  assert.match(await textOf("#winners"), /A pale winner is within doubt/);
  const high = (1300 * runs[0].time_s).toPrecision(3);
  assert.ok((await textOf("#table tbody tr")).includes(` to ${Number(high)} ms`));
}

async function namesNoWinnerAmongUnlikeCosts() {
  await openRun("unlike", {...THIN_SPINE, workload: {collective: "allreduce"},
    sweep: {"workload.algorithm": ["auto", "ring"], "workload.size": ["1MiB", "1GiB"],
      "fabric.routing": ["spray", "ecmp"], "fabric.nodes": [2, 4]}});
  assert.match(await textOf("#findings"), /^No winner can be named.*Warning other-costs/s);
  assert.match(await textOf("#winners"), /timed with different costs.*≠ costs differ/s);
  assert.match(await textOf("#table thead"), /costs/);
}

async function drawsLogsOverCurves() {
  const slow = succeed("run", writeScenario("slow.yaml", {...THIN_OR_WIDE, variants: null,
    baseline: null}), "--set", "fabric.link.efficiency=50%", "--format", "nccl-tests");
  fs.writeFileSync(path.join(scratch, "<b>slow.log"), slow);
  const rows = slow.split("\n").filter((line) => /^ *\d/.test(line))
    .map((line) => line.trim().split(/ +/).map(Number));
  assert.equal(rows.length, 3);
  succeed("report", "thin", "--out", "dots.html", "--measured", "<b>slow.log");
  await browser.open(path.join(scratch, "dots.html"));
  const [time, busbw] = [await plotted("time"), await plotted("busbw")];
  rows.forEach(([size, , , , , microseconds], at) => {
    assertNear(time.measured[at], microseconds / 1e6);
    assertNear(busbw.measured[at], 31 / 32 * size / (microseconds / 1e6));
  });
  await browser.enter('#selection [name="workload.size"]', "1 MiB");
  await browser.enter('#time [name="Against"]', "variant");
  await browser.enter('#time [name="Split by"]', "nothing");
  assert.deepEqual((await plotted("time")).measured, Array(3).fill(time.measured[1]));
}

async function ranksSuspects() {
  const cluster = {fabric: THIN_OR_WIDE.fabric,
    workload: {collective: "alltoall", algorithm: "auto"}, sweep: THIN_OR_WIDE.sweep};
  const failures = [{link: "leaf0/up", bandwidth: "10%"}];
  fs.writeFileSync(path.join(scratch, "fault.log"), succeed("run",
    writeScenario("fault.yaml", {...cluster, failures}), "--format", "nccl-tests"));
  succeed("validate", writeScenario("suspects.yaml", {...cluster, variants:
    {healthy: {}, "<i>uplinks": {failures}, cut: {failures: [{link: "leaf0/up"}]}}}),
  "fault.log", "--report", "suspects.html");
  await browser.open(path.join(scratch, "suspects.html"));
  assert.match(await textOf("#findings .headline"), /^<i>uplinks explains the logs/);
  assert.deepEqual(await browser.texts("#ranking td:first-child"),
    ["<i>uplinks", "healthy", "cut"]);
  const lines = await plotted("measured");
  assert.ok(Math.abs(lines["<i>uplinks"][2] / lines.measured[2] - 1) < 0.01);
  assert.ok(lines.healthy[2] < lines.measured[2] / 2);
}

async function handlesTenThousandRuns() {
  succeed("run", writeScenario("large.yaml", {
    fabric: {type: "fat-tree", gpus: 4},
    workload: {collective: "allreduce"},
    sweep: {
      "workload.algorithm": ["ring", "recursive-doubling"],
      "fabric.link.latency": {from: "100ns", to: "5us", step: "100ns"},
      "workload.size": {from: "16KiB", to: "1600KiB", step: "16KiB"},
    },
  }), "--report", "large.html", "--format", "csv");
  const file = path.join(scratch, "large.html");
  assert.ok(fs.statSync(file).size < 15e6);
  await browser.open(file);
  assert.ok((await browser.texts("#findings p")).length < 15);
  assert.equal((await plotted("time")).ring.length, 100);
  assert.equal((await browser.texts("#winners .pickable")).length, 5000);
  await browser.click('#table [name="time"]');
  await browser.click('#table [name="Next"]');
  assert.match(await textOf("#table .note"), /^26 to 50 of 10,000 runs/);
  assert.equal((await browser.texts("#table tbody tr")).length, 25);
}

async function showsJobs() {
  const swap = (placement) => ({collective: "sendrecv", size: "50MB", placement});
  await openRun("jobs", {
    fabric: {type: "fat-tree", gpus: 4, ports: [{down: 2, up: 1}, {down: 2}], link: {latency: 0}},
    jobs: [{name: "<b>bold</b>", workload: swap([0, 2])}, {name: "plain", workload: swap([1, 3])}],
  });
  assert.match(await textOf("#findings"), /Job <b>bold<\/b> takes 2.00 times as long as alone/);
  assert.match(await textOf("#job-times"), /<b>bold<\/b>.*2 ms\s*1 ms\s*2×/s);
  assert.deepEqual(await plotted("jobs"), {"As alone": [1, 1], "Added by the others": [1, 1]});
}

test("a report", async (suite) => {
  browser = await Browser.start(scratch);
  const cases = {
    "leads with its findings and draws every plot": findsAndPlots,
    "selects a run by its controls, its map and its plots": selectsRuns,
    "sorts and filters its table": sortsAndFilters,
    "saves plots and drawings": savesImages,
    "steps through a schedule": stepsThroughSchedules,
    "breaks a training step down": showsTraining,
    "plots the queues and pauses of packets": plotsQueuesAndPauses,
    "puts measurements over predictions": showsMeasurements,
    "names missing points and runs that did not finish": namesWhatIsMissing,
    "keeps markup in names as text": keepsTextAsText,
    "draws and saves a study with a shard missing": marksGaps,
    "marks unreachable and refused runs on the map": marksUnfinishedRuns,
    "finds a crossover at a tie": findsACrossoverAtATie,
    "filters by a size, however it is typed": filtersBySize,
    "numbers and sizes steps as schedule does": stepsAtTheSelectedSize,
    "names each point of the cost plot, and the choice": namesEachCost,
    "plots the costs of medians": plotsMedianCosts,
    "chooses a fabric that holds on full nodes too": choosesForFullNodesToo,
    "draws dead parts as dead": drawsDeadParts,
    "shows every op and training rival, or states the cut": showsAllOrSaysSo,
    "keeps two validations apart": keepsValidationsApart,
    "puts warnings beside findings, runs and images": showsWarnings,
    "puts a log's warnings beside its case": showsWarningsOfLogs,
    "draws ranges as bands, and says when they put a winner in doubt": drawsRanges,
    "names no winner among unlike costs": namesNoWinnerAmongUnlikeCosts,
    "draws logs over a study's curves": drawsLogsOverCurves,
    "ranks the suspects of validate": ranksSuspects,
    "shows each job's slowdown, and its name as text": showsJobs,
    "shows a replayed step, and its trace's names as text": showsAReplay,
    "leads a design with its recommendation, and keeps names as text": showsADesign,
    "stays usable with 10,000 runs": handlesTenThousandRuns,
  };
  for (const [name, body] of Object.entries(cases)) {
    await suite.test(name, async () => {
      await body();
      assert.deepEqual(browser.problems.splice(0), []);
    });
  }
  await browser.stop();
});
