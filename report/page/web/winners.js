// The map of which rival is fastest where.
/* exported winnersView */
/* global Figure, PALETTE, svg, svgText, tip, picker, formatTime, formatChange, formatPercent */

const MAP_WIDTH = 620;
const CHARACTER_WIDTH = 7;
const MOST_STRIPES = 4;

function clipped(text, length = 24) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function rivalColour(study, name) {
  return PALETTE[study.rivals.indexOf(name) % PALETTE.length];
}

function inkOn(colour) {
  return ["#0072b2", "#009e73", "#d55e00", "#000000"].includes(colour) ? "#fff" : "#1c2733";
}

function raceText(study, race, given) {
  const places = [...race.entrants.map(({name, time}) => `${name}: ${formatTime(time)}`),
    ...race.unfinished.map((entrant) =>
      `${entrant.name || "run"}: ${study.unfinishedText(entrant)}`)];
  const rest = places.splice(8).length;
  return [study.label(race.given, given), ...places, rest && `and ${rest} more`]
    .filter(Boolean).join("\n");
}

/** Says why there is no time, in a word or, where that does not fit, a sign. */
function gapCell(study, entrant) {
  const sign = entrant.ruledOut ? "×" : "?";
  return {colours: ["url(#gap)"], text: `${sign} ${study.unfinishedText(entrant)}`, sign,
    row: entrant.row};
}

/** The winners' colours, and how much longer the next rival takes. */
function winnerCell(study, race) {
  if (race.mixedCosts) {
    return {colours: ["url(#gap)"], text: "≠ costs differ", sign: "≠", row: race.entrants[0]?.row};
  }
  if (race.winners.length === 0) {
    const cause = race.unfinished.find(({ruledOut}) => ruledOut === race.decided);
    return cause && gapCell(study, cause);
  }
  const next = race.entrants[1];
  const lead = next && formatChange(next.time / race.entrants[0].time);
  const tied = race.winners.length > MOST_STRIPES ? `${race.winners.length} tie` : "";
  return {colours: race.winners.slice(0, MOST_STRIPES).map((name) => rivalColour(study, name)),
    text: race.winners.length > 1 ? tied : lead, row: race.entrants[0].row, pale: race.inDoubt};
}

/** One rival's colour and time where it wins, and otherwise how much longer it takes. */
function rivalCell(study, race, name) {
  const entrant = race.entrants.find((other) => other.name === name);
  if (!entrant) {
    // A run with no result has no list of the algorithms that it would have tried.
    const unfinished = race.unfinished.find((other) => other.name === name || other.name === "");
    return unfinished && gapCell(study, unfinished);
  }
  const wins = race.winners.includes(name);
  return {colours: [wins ? rivalColour(study, name) : "#edf0f4"], row: entrant.row,
    pale: wins && race.inDoubt, sign: race.mixedCosts && "≠",
    text: wins || !race.decided ? formatTime(entrant.time) :
      formatChange(entrant.time / race.entrants[0].time)};
}

function gapPattern() {
  return svg("pattern", {id: "gap", width: 6, height: 6, patternUnits: "userSpaceOnUse",
    patternTransform: "rotate(45)"},
  svg("rect", {width: 6, height: 6, fill: "#fdf3dc"}),
  svg("rect", {width: 2, height: 6, fill: "#f0d9a6"}));
}

function cellShapes(cell, {x, y, width, height}) {
  const gap = Math.min(1, width / 8, height / 8);
  const stripe = (height - gap) / cell.colours.length;
  const text =
    [cell.text, cell.sign].find((words) => words && height >= 13 && width >= 6.2 * words.length);
  return [
    cell.colours.map((fill, at) =>
      svg("rect", {x, y: y + at * stripe, width: width - gap, height: stripe, fill,
        "fill-opacity": cell.pale ? 0.4 : 1})),
    text && svgText(x + width / 2, y + height / 2, text,
      {"font-size": 9.5, fill: inkOn(!cell.pale && cell.colours[0])}),
  ];
}

/** Every label if they fit, and otherwise every nth. */
function thinned(labels, room, needed) {
  const every = Math.ceil(needed / room);
  return labels.map((label, index) => ({label, index})).filter(({index}) => index % every === 0);
}

function rivalLegend(study, names, top) {
  let [x, y] = [0, top];
  const shapes = names.map((name) => {
    const width = 30 + CHARACTER_WIDTH * clipped(name, 60).length;
    if (x + width > MAP_WIDTH) [x, y] = [0, y + 20];
    x += width;
    return [svg("rect", {x: x - width, y: y - 6, width: 12, height: 12,
      fill: rivalColour(study, name)}),
    svgText(x - width + 17, y, clipped(name, 60), {"text-anchor": "start"})];
  });
  return {shapes, bottom: y + 12};
}

/** The races on the map. The page holds none for a place where every point is missing. */
function mappedRaces(study, {given, held, across, down}) {
  const races = study.races.filter((race) => study.agreesWithSelection(race.given, held));
  if (study.missingCount === 0) return races;
  const place = (position) => given.map((factor) => position[factor]).join();
  const known = new Set(races.map((race) => place(race.given)));
  return [...races, ...study.positionsOver(down === undefined ? [across] : [across, down])
    .filter((position) => !known.has(place(position))).map((position) =>
      ({given: position, decided: false, winners: [], entrants: [],
        unfinished: [{name: "", ruledOut: false}]}))];
}

function mapNote(study, races, held, byRival) {
  const anyAbsent = (test) => races.some((race) => race.unfinished.some(test));
  return [
    study.heldText(held),
    byRival ? "The fastest is in colour, with how much longer the rest take." :
      "Numbers say how much longer the runner-up takes; stripes are ties within " +
      `${formatPercent(study.tieMargin)}.`,
    races.some((race) => race.inDoubt) && "A pale winner is within doubt.",
    races.some((race) => race.mixedCosts) &&
      "A ≠ marks rivals that are timed with different costs, so that no winner is named.",
    anyAbsent(({ruledOut}) => ruledOut === false) &&
      "A ? marks a rival that has no time yet, so that no winner is named.",
    anyAbsent(({ruledOut}) => ruledOut) &&
      "A × marks a rival that is unreachable or invalid, and cannot win.",
  ].filter(Boolean).join(" ");
}

/** `down` is a factor, or undefined for one row per rival. */
function drawWinners(figure, study, view) {
  const {given, held, across, down} = view;
  const races = mappedRaces(study, view);
  const byRival = down === undefined;
  const columns = study.factors[across].levels.map((level) => clipped(level.text));
  const rows = byRival ? study.rivals : study.factors[down].levels.map((level) => level.label);
  const longest = (texts) => CHARACTER_WIDTH * Math.max(...texts.map((t) => clipped(t).length));
  const left = longest(rows) + 12;
  const width = (MAP_WIDTH - 20 - left) / columns.length;
  // Rivals have no order, so each needs room for its name.
  const height = Math.max(byRival ? 14 : 0, Math.min(56, 270 / rows.length));
  const bottom = height * rows.length;

  const cells = races.flatMap((race) => {
    const entries = byRival ? rows.map((name, row) => [row, rivalCell(study, race, name)]) :
      [[race.given[down], winnerCell(study, race)]];
    return entries.filter(([, cell]) => cell).map(([row, cell]) =>
      svg("g", cell.row === undefined ? {} :
        {class: "pickable", onclick: () => study.select(study.runs[cell.row].at)},
      tip(raceText(study, race, given)),
      cellShapes(cell, {x: left + race.given[across] * width, y: row * height, width, height})));
  });
  const winning =
    new Set(byRival ? [] : races.flatMap((race) => race.winners.slice(0, MOST_STRIPES)));
  const legend = rivalLegend(study, study.rivals.filter((name) => winning.has(name)), bottom + 56);
  figure.describe("What is fastest where", mapNote(study, races, held, byRival),
    study.runs.filter((run) => study.agreesWithSelection(run.at, held)));
  figure.draw(MAP_WIDTH, legend.bottom, gapPattern(), cells, legend.shapes,
    thinned(rows, height, 14).map(({label, index}) =>
      svgText(left - 8, (index + 0.5) * height, clipped(label), {"text-anchor": "end"})),
    thinned(columns, width, longest(columns) + 4).map(({label, index}) =>
      svgText(left + (index + 0.5) * width, bottom + 12, label, {"font-size": 11})),
    svgText((left + MAP_WIDTH) / 2, bottom + 32, study.factors[across].key, {fill: "#5a6877"}));
}

function winnersView(study) {
  const given = study.factorsWhere((factor) => !factor.contested && !factor.seed);
  if (study.races.length === 0 || given.length === 0) return null;
  const across = study.axis === undefined ? given[0] : study.axis;
  const rowChoices = [...given.filter((factor) => factor !== across), undefined];
  const figure = new Figure("winners", study);
  let down = rowChoices[0];
  let drawn;
  // A map may have thousands of cells, and most selections leave it as it is.
  const redraw = () => {
    const held = given.filter((factor) => factor !== across && factor !== down);
    const wanted = JSON.stringify([down, held.map((factor) => study.position[factor])]);
    if (wanted !== drawn) drawWinners(figure, study, {given, held, across, down});
    drawn = wanted;
  };
  if (rowChoices.length > 1) {
    const names = rowChoices.map((row) => row === undefined ? "rivals" : study.factors[row].key);
    figure.controls.append(picker("Rows", names, 0, (choice) => {
      down = rowChoices[choice];
      redraw();
    }));
  }
  study.watch(redraw);
  return figure.element;
}
