// One study's data, and the run that the reader has selected in it.
/* exported Study */
/* global PALETTE, range, groupBy, counted, formatCount */

const MOST_WARNINGS = 8;

class Study {
  constructor({study, runs}) {
    Object.assign(this, study);
    this.runs = runs;
    runs.forEach((run) => { run.logs = []; });
    this.logs.forEach((log) => log.rows.forEach((row) => runs[row].logs.push(log)));
    this.byPosition = new Map(runs.map((run) => [run.at.join(), run]));
    this.finished = runs.filter((run) => run.status === "ok");
    this.isTraining = this.finished.length > 0 && this.finished.every((run) => run.training);
    this.listeners = [];
    const first = this.firstToShow();
    /** A level of each factor. */
    this.position = first ? [...first.at] : [];
    this.rivals = this.rivalNames();
  }

  /** Undefined if the point is missing. */
  get selected() {
    return this.byPosition.get(this.position.join());
  }

  /** Calls `listener` now and on every change of the selection. */
  watch(listener) {
    this.listeners.push(listener);
    listener();
  }

  select(position) {
    this.position = [...position];
    this.listeners.forEach((listener) => listener());
  }

  /** The indices of the factors that pass `test`. */
  factorsWhere(test) {
    return range(this.factors.length).filter((index) => test(this.factors[index], index));
  }

  /** "no-spine + ring, 4 MiB", as the findings name it. */
  label(position, factors = range(this.factors.length)) {
    const ofDesign = (at) => !this.factors[factors[at]].setsProblem;
    const joint = (at) => at === 0 ? "" : ofDesign(at - 1) && ofDesign(at) ? " + " : ", ";
    const word = (factor) => this.factors[factor].levels[position[factor]].label;
    return factors.map((factor, at) => joint(at) + word(factor)).join("");
  }

  /** "At no-spine, 4 MiB.", or nothing if there are no `factors`. */
  heldText(factors) {
    return factors.length ? `At ${this.label(this.position, factors)}.` : "";
  }

  agreesWithSelection(position, factors) {
    return factors.every((factor) => position[factor] === this.position[factor]);
  }

  /** What the logs that `run` predicts measured, at its size or at `allSizes`. */
  samplesOf(run, allSizes) {
    return run.logs.flatMap(({file, samples}) => samples.map((sample) => ({file, sample})))
      .filter(({sample: [size]}) =>
        allSizes || Math.abs(size - run.size_bytes) <= this.sizeSlack * run.size_bytes);
  }

  get provenance() {
    const of = this.missingCount ? ` of ${formatCount(this.runs.length + this.missingCount)}` : "";
    return `${counted(this.runs.length, "run")}${of}, simulated by fabricsim ` +
      `${this.programVersion} with its ${this.engine} engine`;
  }

  /** Each distinct warning of `runs` once, with the runs that it applies to. */
  warningTexts(runs) {
    const uses = runs.flatMap((run) => (run.warnings || []).map((index) => ({run, index})));
    const texts = [...groupBy(uses, ({index}) => index)].map(([index, warned]) => {
      const {code, message} = this.warnings[index];
      const where = warned.length === runs.length ? "" : warned.length === 1 ?
        ` (${this.label(warned[0].run.at)})` : ` (${counted(warned.length, "run")})`;
      return `Warning ${code}${where}: ${message}`;
    });
    const rest = texts.splice(MOST_WARNINGS);
    if (rest.length) texts.push(`The table of runs has ${counted(rest.length, "more warning")}.`);
    return texts;
  }

  /** What an image of `runs` needs if it is to be read without the page. */
  imageNotes(runs) {
    const {gaps, caveats} = this.findings;
    const several = runs.length !== 1;
    const settings = this.settings.map((setting) => ` --set ${setting}`).join("");
    const selection = this.factors.length ? ` Selected run: ${this.label(this.position)}.` : "";
    return [
      ...[...gaps, ...this.warningTexts(runs), ...several ? caveats : []]
        .map((text) => ({text, kind: "caveat"})),
      {text: `${this.name}${settings} (${this.provenance}).${selection}`, kind: "source"},
    ];
  }

  /** Why an entrant of a race has no time. */
  unfinishedText({row, ruledOut}) {
    if (row === undefined) return "missing";
    const {status} = this.runs[row];
    return status !== "ok" ? status : ruledOut ? "unreachable" : "not all timed";
  }

  /** Every combination of the levels of `factors`, with the rest as selected. */
  positionsOver(factors) {
    return factors.reduce((found, factor) => found.flatMap((position) =>
      this.factors[factor].levels.map((_, level) =>
        Object.assign([...position], {[factor]: level}))),
    [this.position]);
  }

  /** The order gives each its colour in every plot, so winners go first if colours run short. */
  rivalNames() {
    const contested = this.factorsWhere((factor) => factor.contested);
    const names = contested.length ?
      this.positionsOver(contested).map((position) => this.label(position, contested)) :
      this.races.flatMap((race) => [...race.entrants, ...race.unfinished])
        .map(({name}) => name).filter(Boolean).sort();
    const distinct = [...new Set(names)];
    if (distinct.length <= PALETTE.length) return distinct;
    return [...new Set([...this.races.flatMap((race) => race.winners), ...distinct])];
  }

  /** The winner of the last race that has one, which is usually the largest problem. */
  firstToShow() {
    const race = this.races.filter(({winners}) => winners.length > 0).pop();
    if (race) return this.runs[race.entrants[0].row];
    return this.finished[this.finished.length - 1] || this.runs[0];
  }
}
