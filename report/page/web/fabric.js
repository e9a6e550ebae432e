// The selected run's fabric, folded when large, with each tier coloured by its busiest link.
/* exported fabricView */
/* global figureOfRun, GREY, svg, svgText, tip, range, groupBy, loadColour, loadLegend, counted,
   formatCount, formatBitRate, formatRate, formatPercent, HARM_STYLES, deadMark */

const FABRIC_WIDTH = 620;
const LABEL_WIDTH = 190;
const ROW_PITCH = 120;
const HARM_WORDS = {whole: "", impaired: ", slowed or down for a time", dead: ", down"};

function peakLoad(run, tier) {
  return run.tier_load && run.tier_load[tier] ? run.tier_load[tier].peak_utilization : 0;
}

function tierColour(run, tier) {
  return peakLoad(run, tier) > 0 ? loadColour(peakLoad(run, tier)) : GREY;
}

function sideLabel(y, bold, plain) {
  return [svgText(0, y - 8, bold, {"text-anchor": "start", "font-weight": 600}),
    svgText(0, y + 8, plain, {"text-anchor": "start", "font-size": 11, fill: "#5a6877"})];
}

/** One entry for each tier of links, whose rates may differ. Host links come first. */
function wholeTiers({linkTiers}) {
  return [...groupBy(linkTiers, (tier) => tier.name).values()].map((parts) => ({...parts[0],
    links: parts.reduce((sum, part) => sum + part.links, 0),
    rate: Math.max(...parts.map((part) => part.rate)), mixed: parts.length > 1}))
    .sort((a, b) => (b.name === "host") - (a.name === "host"));
}

function linkLabel(y, run, {name, links, rate, metres, mixed}) {
  const busy = run.tier_load ? `, ${formatPercent(peakLoad(run, name))} busy` : "";
  const length = metres ? `, ${metres / 1000} km` : "";
  const detail = `${formatCount(links)} × ${mixed ? "up to " : ""}${formatBitRate(rate)}${length}`;
  return [`${name}${busy}`, detail].map((text, line) =>
    svgText(14, y - 7 + 14 * line, text, {"text-anchor": "start", "font-size": 11,
      "font-style": "italic", fill: "#5a6877"}));
}

/** Nodes first, and then each tier of switches. */
function fabricRows(fabric) {
  const parts = `${counted(fabric.gpusPerNode, "GPU")}, ${counted(fabric.nicsPerNode, "NIC")} each`;
  const nodes = {title: counted(fabric.nodes, "node"), detail: parts};
  return [{count: fabric.nodes, ...nodes}, ...fabric.switchTiers.map((tier) => {
    const kind = tier.name === "switch" ? "" : `${tier.name} `;
    const ratio = Number(tier.oversubscription.toFixed(2));
    return {count: tier.switches, title: counted(tier.switches, `${kind}switch`, `${kind}switches`),
      detail: ratio ? `${ratio}:1 down to up` : ""};
  })];
}

/** A box for each row, joined in a line, where the page holds no true cabling. */
function outlineCabling(fabric, rows) {
  return {
    boxes: rows.map(({title}, row) => ({row, index: 0, name: title, whole: true, harm: "whole"})),
    cables: wholeTiers(fabric).slice(0, rows.length - 1)
      .map((tier, row) => [row, row + 1, tier.links, tier.name, "whole"]),
  };
}

/** Spreads a row's boxes evenly, with dots where some are left out. Returns the dots. */
function placeRow(boxes, count, y, places) {
  const slots = [];
  let next = 0;
  for (const box of boxes) {
    if (box.index > next) slots.push(null);
    slots.push(box);
    next = box.whole ? count : box.index + 1;
  }
  if (next < count) slots.push(null);
  const pitch = (FABRIC_WIDTH - LABEL_WIDTH) / slots.length;
  return slots.map((box, slot) => {
    const x = LABEL_WIDTH + (slot + 0.5) * pitch;
    if (box) places.set(box, {x, y, width: Math.min(box.whole ? 200 : 56, 0.84 * pitch)});
    return !box && svgText(x, y, "⋯");
  });
}

function cablePath(from, to) {
  if (from.y !== to.y) return `M${from.x},${from.y - 11} L${to.x},${to.y + 11}`;
  const rise = 14 + Math.min(70, Math.abs(to.x - from.x) / 4);
  return `M${from.x},${from.y - 11} Q${(from.x + to.x) / 2},${from.y - 11 - rise} ` +
    `${to.x},${to.y - 11}`;
}

function boxShapes(box, {x, y, width}) {
  const text = [box.name, String(box.index)].find((label) => 6.2 * label.length <= width);
  const fill = {whole: box.row === 0 ? "#1c2733" : "#0072b2", impaired: "#e69f00", dead: "#e6eaef"};
  return svg("g", {}, tip(box.name + HARM_WORDS[box.harm]),
    svg("rect", {x: x - width / 2, y: y - 11, width, height: 22, rx: 4, fill: fill[box.harm]}),
    text &&
      svgText(x, y, text, {fill: box.harm === "whole" ? "#fff" : "#1c2733", "font-size": 9.5}),
    box.harm === "dead" && deadMark(x, y - 12, 5));
}

function switchedShapes(fabric, run) {
  const rows = fabricRows(fabric);
  const {boxes, cables} = fabric.cabling || outlineCabling(fabric, rows);
  const extraTiers = Math.max(0, wholeTiers(fabric).length - (rows.length - 1));
  const rowY = (row) => 30 + 40 * extraTiers + ROW_PITCH * (rows.length - 1 - row);
  const tierY = (tier) => tier < rows.length - 1 ? rowY(tier) - ROW_PITCH / 2 :
    rowY(rows.length - 1) - 40 * (tier - rows.length + 2);
  const places = new Map();
  const dots = [...groupBy(boxes, (box) => box.row)].map(([row, members]) =>
    placeRow(members, rows[row].count, rowY(row), places));
  const wires = cables.map(([low, high, count, tier, harm]) =>
    svg("path", {d: cablePath(places.get(boxes[low]), places.get(boxes[high])), fill: "none",
      stroke: tierColour(run, tier), "stroke-opacity": 0.85,
      "stroke-width": Math.min(4, 0.8 + Math.log2(count) / 2), ...HARM_STYLES[harm]},
    tip(`${boxes[low].name} to ${boxes[high].name}: ${counted(count, "link")}` +
      HARM_WORDS[harm])));
  return {bottom: rowY(0) + 30, shapes: [wires, dots,
    boxes.map((box) => boxShapes(box, places.get(box))),
    rows.map(({title, detail}, row) => sideLabel(rowY(row), title, detail)),
    wholeTiers(fabric).map((tier, index) => linkLabel(tierY(index), run, tier))]};
}

/** A corner of the first three axes, in perspective. Half links lead on round the torus. */
function torusShapes(fabric, run) {
  const axes = range(fabric.dims.length).filter((axis) => fabric.dims[axis] > 1).slice(0, 3);
  const steps = [[76, 0], [0, -66], [24, -17]];
  const far = fabric.corner[fabric.corner.length - 1].point;
  const place = (point) => point.reduce(([x, y], at, axis) =>
    [x + at * steps[axis][0], y + at * steps[axis][1]], [LABEL_WIDTH + 50, 290]);
  const links = fabric.corner.map(({point, links: harms}) => axes.map((axis, at) => {
    const reach = point[at] === far[at] ? 0.5 : 1;
    const end = point.map((value, other) => other === at ? value + reach : value);
    return svg("path", {d: `M${place(point)} L${place(end)}`, "stroke-width": 2,
      stroke: tierColour(run, `axis${axis}`), ...HARM_STYLES[harms[at]]},
    tip(`axis${axis}: rings of ${fabric.dims[axis]}${HARM_WORDS[harms[at]]}`));
  }));
  return {bottom: Math.max(320, 90 + 40 * fabric.linkTiers.length), shapes: [links,
    fabric.corner.map(({point, harm}) => {
      const [cx, cy] = place(point);
      const fill = harm === "whole" ? "#0072b2" : "#e69f00";
      return svg("g", {}, tip(`(${point})${HARM_WORDS[harm]}`),
        harm === "dead" ? deadMark(cx, cy, 6) :
          svg("circle", {cx, cy, r: 6, fill, stroke: "#fff"}));
    }),
    sideLabel(40, counted(fabric.nodes, "chip"),
      fabric.dims.join(" × ") + (fabric.twisted ? ", twisted" : "")),
    fabric.linkTiers.map((tier, index) => linkLabel(90 + 40 * index, run, tier))]};
}

function fabricNote(fabric, run) {
  if (fabric.dims.length) return "A corner of the torus. Half links lead on, and wrap around.";
  const busy = run.tier_load ? `, ${formatPercent(peakLoad(run, "scale_up"))} busy` : "";
  const devices = fabricRows(fabric).reduce((sum, row) => sum + row.count, 0);
  const folded = fabric.cabling && fabric.cabling.boxes.length < devices;
  return (folded ? "Dots stand for devices that are left out." : "") +
    (fabric.scaleUp ? ` Inside a node: ${formatRate(fabric.scaleUp)} per GPU${busy}.` : "");
}

function harmNote({harmedTiers}) {
  const told = (harm, words) => {
    const counts = harmedTiers.filter((tier) => tier[harm] > 0)
      .map((tier) => counted(tier[harm], `${tier.name} link`));
    return counts.length ? ` ${words}: ${counts.join(", ")}.` : "";
  };
  return told("dead", "Down (dotted)") + told("impaired", "Slowed or down for a time (dashed)");
}

function fabricView(study) {
  return figureOfRun("fabric", study, (run) => study.fabrics[run.fabric], (figure, fabric, run) => {
    const {shapes, bottom} = (fabric.dims.length ? torusShapes : switchedShapes)(fabric, run);
    figure.describe(`The fabric: ${fabric.type}`, fabricNote(fabric, run) + harmNote(fabric),
      [run]);
    figure.draw(FABRIC_WIDTH, bottom + 44, shapes, loadLegend((FABRIC_WIDTH + LABEL_WIDTH) / 2,
      bottom + 8, "the busiest link of each tier", "0%", "100% busy"));
  });
}
