#include <set>

#include <fmt/core.h>

#include "core/format.hpp"
#include "report/text/figures.hpp"
#include "report/text/outputs.hpp"
#include "report/text/run_table_parts.hpp"
#include "report/text/token_bargains.hpp"
#include "study/analysis/baseline.hpp"
#include "study/analysis/job_slowdowns.hpp"

namespace fabricsim {
namespace {

/// Columns are given up in this order when the table is too wide.
enum class Need {
  total_cost,
  link,
  algbw,
  power_saving,
  power,
  scale,
  imbalance,
  step_parts,
  cost,
  busbw,
  always
};

struct Field {
  Column column;
  Need need = Need::always;
  std::vector<std::string> cells;  ///< Like the results
};

std::string bottleneck_text(const RunTiming& timing) {
  if (timing.limited_by != Limit::link) return std::string(name_of(timing.limited_by));
  const LinkLoad* const link = timing.limiting_link();
  return link == nullptr ? "" : link->tier + " " + percent_text(link->utilization);
}

bool has_size(const std::string& collective) {
  return collective != "training" && collective != "jobs" && collective != "trace";
}

bool has_rates(const RunTiming& timing) {
  return !timing.training && !timing.trace && timing.jobs.empty();
}

class RunTable {
 public:
  RunTable(const RunOutput& output, std::size_t width)
      : output_(output),
        results_(output.results),
        width_(width),
        contests_(find_contests(results_)),
        compared_(against_baseline(results_, output.baseline)) {
    if (!output.whole) contests_.any_fastest = false;
    add_points();
    add_subjects();
    add_timings();
    add_jobs();
    add_training();
    add_trace();
    add_prices();
    add_bill();
    if (output.engine != "fast")
      shared_ += (shared_.empty() ? "" : ", ") + output.engine + " engine";
  }

  std::string text() {
    std::string text = wrapped(output_.name, width_);
    if (!shared_.empty()) text += wrapped(shared_, width_);
    text += "\n" + fitted_table().text();
    if (results_.size() == 1) text += run_details(results_[0]);
    if (output_.whole) text += seed_table(results_, output_.baseline, footnotes_);
    const auto paragraph = [&](const std::string& note) { return wrapped(note, width_, "  "); };
    const std::string notes = joined(run_legend(output_, contests_), "", paragraph) +
                              joined(bill_notes(), "", paragraph) + footnotes_.text(width_);
    return notes.empty() ? text : text + "\n" + notes;
  }

 private:
  Field field(Column column, Need need, const std::function<std::string(std::size_t)>& cell) const {
    Field made{std::move(column), need};
    for (std::size_t row = 0; row < results_.size(); ++row) made.cells.push_back(cell(row));
    return made;
  }

  template <class Part, class Cell>
  Field part_field(std::optional<Part> Result::*part, const Column& column, Need need,
                   Cell cell) const {
    return field(column, need, [&](std::size_t row) -> std::string {
      const std::optional<Part>& value = results_[row].*part;
      return value ? cell(*value) : "";
    });
  }

  void add_points() {
    fields_.push_back(
        field({"variant"}, Need::always, [&](std::size_t row) { return results_[row].variant; }));
    const Params& params = results_[0].params;
    for (std::size_t axis = 0; axis < params.size(); ++axis) {
      fields_.push_back(field(
          param_column(params[axis], params), Need::always,
          [&](std::size_t row) { return param_cell(results_[row].params[axis], footnotes_); }));
    }
  }

  /// A fact that all runs share goes above the table, and one that a sweep shows is left out.
  template <class Cell>
  void add_fact(const Column& column, Need need, std::string_view phrase, Cell cell) {
    Field fact = part_field(&Result::subject, column, need, cell);
    std::set<std::string> values(fact.cells.begin(), fact.cells.end());
    values.erase("");
    const auto swept = std::ranges::find(fields_, fact.column.title,
                                         [](const Field& other) { return other.column.title; });
    if (swept != fields_.end()) {
      if (fact.column.title == "algorithm") add_chosen(*swept, fact);
    } else if (values.size() == 1) {
      shared_ += (shared_.empty() ? "" : ", ") + fmt::format(fmt::runtime(phrase), *values.begin());
    } else {
      fields_.push_back(std::move(fact));
    }
  }

  static void add_chosen(Field& asked, const Field& chosen) {
    for (std::size_t row = 0; row < asked.cells.size(); ++row) {
      const std::string& name = chosen.cells[row];
      if (name.empty()) continue;
      // What follows an algorithm's own name is its protocol, or what it runs between nodes.
      const std::size_t end = std::min(name.find_first_of(" /"), name.size());
      std::string& cell = asked.cells[row];
      cell += same_name(name.substr(0, end), cell) ? name.substr(end) : ": " + name;
    }
  }

  void add_subjects() {
    add_fact({"collective"}, Need::always, "{}", [](const Subject& s) { return s.collective; });
    add_fact({"algorithm"}, Need::always, "{}", [](const Subject& s) {
      return algorithm_text(with_inter_node(s.algorithm, s.inter_node), s.protocol);
    });
    if (has_mixed_costs(results_)) {
      add_fact({"costs"}, Need::always, "{}",
               [](const Subject& s) { return std::string(name_of(s.costs)); });
    }
    add_fact({"size", Align::right}, Need::scale, "{}",
             [](const Subject& s) { return has_size(s.collective) ? to_text(s.size) : ""; });
    add_fact({"ranks", Align::right}, contests_.any_other_scale ? Need::always : Need::scale,
             "{} ranks", [](const Subject& s) { return grouped(s.ranks); });
  }

  [[nodiscard]] std::string time_cell(std::size_t row) {
    const Result& result = results_[row];
    const std::string mark = fastest_mark(contests_, row);
    if (!result.timing) {
      return fmt::format("{} {}{}", name_of(result.status), footnotes_.mark(result.message), mark);
    }
    return time_text(*result.timing) + mark;
  }

  void add_timings() {
    const auto add = [this](const Column& column, Need need, auto cell) {
      fields_.push_back(part_field(&Result::timing, column, need, cell));
    };
    fields_.push_back(field({"time" + fastest_mark(contests_), Align::right}, Need::always,
                            [&](std::size_t row) { return time_cell(row); }));
    add({"range", Align::right}, Need::always,
        [](const RunTiming& t) { return range_text(t.time_range); });
    fields_.push_back(field({"note"}, Need::always, [&](std::size_t row) {
      return footnotes_.mark(warnings_of(results_[row], compared_[row]));
    }));
    // A victim is usually listed last. One run has a table of its flows.
    add({"last listed flow", Align::right}, Need::always, [&](const RunTiming& t) {
      const bool shown =
          results_.size() > 1 && t.flows.size() > 1 && t.flows.size() < most_flow_times;
      return shown ? to_text(t.flows.back().end - t.flows.back().start) : "";
    });
    add({"algbw", Align::right}, Need::algbw,
        [](const RunTiming& t) { return has_rates(t) ? to_text(t.algbw) : ""; });
    add({"busbw", Align::right}, Need::busbw,
        [](const RunTiming& t) { return has_rates(t) ? to_text(t.busbw) : ""; });
    add({"bottleneck"}, Need::always, bottleneck_text);
    add({"busiest link"}, Need::link, [](const RunTiming& t) {
      return t.limiting_link() != nullptr ? t.limiting_link()->link : "";
    });
    add({"imbalance", Align::right}, Need::imbalance, [](const RunTiming& t) {
      return t.imbalance
                 ? fmt::format("{:.2f}x", std::max(t.imbalance->sent, t.imbalance->received))
                 : "";
    });
  }

  /// A column for each of a few jobs, or else one for the worst. One run has a table of its jobs.
  void add_jobs() {
    constexpr std::size_t most_columns = 4;
    if (results_.size() == 1) return;
    const std::vector<std::string> names = mapped(
        slowdown_spreads(results_), [](const SlowdownSpread& of) { return of.most.job->name; });
    const auto add = [this](const std::string& title, auto cell) {
      fields_.push_back(part_field(&Result::timing, {title, Align::right}, Need::always, cell));
    };
    if (names.size() > most_columns) {
      return add("worst slowdown", [](const RunTiming& t) {
        const auto job = std::ranges::max_element(t.jobs, {}, &JobTime::slowdown);
        return job == t.jobs.end() ? "" : job->name + " " + slowdown_text(*job);
      });
    }
    for (const std::string& name : names) {
      add("job " + name, [&](const RunTiming& t) {
        const auto job = std::ranges::find(t.jobs, name, &JobTime::name);
        return job == t.jobs.end() ? "" : to_text(job->time()) + " " + slowdown_text(*job);
      });
    }
  }

  void add_training() {
    const auto add = [this](const char* title, Need need, auto part, auto cell) {
      fields_.push_back(part_field(
          &Result::timing, {title, Align::right}, need,
          [&](const RunTiming& timing) { return timing.*part ? cell(*(timing.*part)) : ""; }));
    };
    constexpr auto step = &RunTiming::training;
    add("tokens/s", Need::always, step, [](const auto& t) { return grouped(t.tokens_per_s); });
    add("compute", Need::step_parts, step, [](const auto& t) { return to_text(t.compute); });
    add("bubble", Need::step_parts, step, [](const auto& t) { return to_text(t.bubble); });
    add("exposed", Need::busbw, step, [](const auto& t) { return to_text(t.exposed()); });
    add("MFU", Need::algbw, step, [](const auto& t) { return t.mfu ? percent_text(*t.mfu) : ""; });
    add("memory", Need::algbw, step,
        [](const auto& t) { return t.memory ? to_text(t.memory->total()) : ""; });
    add("interruptions", Need::busbw, &RunTiming::reliability,
        [](const Reliability& r) { return fmt::format("{:.3g}", r.interruptions); });
    add("checkpoint", Need::busbw, &RunTiming::reliability,
        [](const Reliability& r) { return r.checkpoint ? to_text(r.checkpoint->time) : ""; });
    add("goodput", Need::busbw, &RunTiming::reliability,
        [](const Reliability& r) { return r.goodput ? goodput_text(*r.goodput) : ""; });
  }

  /// One run has a table of its step.
  void add_trace() {
    if (results_.size() == 1) return;
    const auto add = [this](const char* title, Need need, auto figure) {
      fields_.push_back(
          part_field(&Result::timing, {title, Align::right}, need, [&](const RunTiming& timing) {
            const auto time = timing.trace ? std::optional(figure(*timing.trace)) : std::nullopt;
            return time ? to_text(*time) : "";
          }));
    };
    add("recorded", Need::always, [](const TraceResult& t) { return t.measured; });
    add("compute", Need::step_parts, [](const TraceResult& t) { return t.predicted.compute; });
    add("exposed", Need::busbw, [](const TraceResult& t) { return t.predicted.exposed; });
    add("idle", Need::step_parts, [](const TraceResult& t) { return t.predicted.idle; });
  }

  void add_prices() {
    for (AgainstBaseline& row : compared_) {
      if (row.other_work) row.speedup.reset();
    }
    const auto add = [&](std::string title, Need need, auto figure, auto show) {
      const bool says_nothing = std::ranges::all_of(
          compared_, [&](const AgainstBaseline& row) { return (row.*figure).value_or(0) == 0; });
      if (says_nothing) return;
      fields_.push_back(field({std::move(title), Align::right}, need, [&](std::size_t row) {
        const std::optional<double>& value = compared_[row].*figure;
        return value ? show(*value) : "";
      }));
    };
    add("speed-up", Need::always, &AgainstBaseline::speedup,
        [](double ratio) { return fmt::format("{:#.3g}x", ratio); });
    add_fact({"cost", Align::right}, Need::cost, "network cost {}",
             [](const Subject& s) { return cost_text(s.cost_usd); });
    add("saving", Need::always, &AgainstBaseline::cost_saving, percent_text);
    add_fact({"power", Align::right}, Need::power, "power {}",
             [](const Subject& s) { return power_text(s.power_w); });
    add("power saving", Need::power_saving, &AgainstBaseline::power_saving, percent_text);
  }

  /// One run has its bill among its details.
  void add_bill() {
    std::set<double> totals;
    for (const Result& result : results_) {
      if (result.subject) totals.insert(result.subject->total_cost_usd.value_or(0));
    }
    Field tokens = part_field(
        &Result::timing, {"per M tokens", Align::right},
        totals.size() > 1 ? Need::always : Need::total_cost, [](const RunTiming& t) {
          return t.usd_per_million_tokens ? token_price_text(*t.usd_per_million_tokens) : "";
        });
    const bool has_tokens = !joined(tokens.cells, "").empty();
    if (totals.size() > 1) {
      bill_titles_.emplace_back("whole bill");
      fields_.push_back(part_field(
          &Result::subject, {"whole bill", Align::right},
          has_tokens ? Need::cost : Need::total_cost,
          [](const Subject& s) { return s.total_cost_usd ? cost_text(*s.total_cost_usd) : ""; }));
    }
    if (!has_tokens || results_.size() == 1) return;
    bill_titles_.push_back(tokens.column.title);
    fields_.push_back(std::move(tokens));
  }

  /// For the columns that the table has had room for.
  [[nodiscard]] std::vector<std::string> bill_notes() const {
    const auto is_of_bill = [&](const Field& each) {
      return std::ranges::count(bill_titles_, each.column.title) > 0;
    };
    if (std::ranges::none_of(fields_, is_of_bill)) return {};
    std::vector<std::string> notes;
    if (output_.whole) notes = describe_token_prices(Grid(results_));
    notes.push_back(price_assumptions(results_));
    return notes;
  }

  /// Rivals are set side by side.
  [[nodiscard]] Table current_table() const {
    Table table(mapped(fields_, &Field::column));
    for (const Rows& group : contests_.groups) {
      for (const std::size_t row : group) {
        table.add_row(mapped(fields_, [row](const Field& each) { return each.cells[row]; }));
      }
    }
    return table;
  }

  Table fitted_table() {
    while (true) {
      Table table = current_table();
      const auto least = std::ranges::min_element(fields_, {}, &Field::need);
      if (table.width() <= width_ || least->need == Need::always) return table;
      fields_.erase(least);
    }
  }

  const RunOutput& output_;
  std::span<const Result> results_;
  std::size_t width_;
  Contests contests_;
  std::vector<AgainstBaseline> compared_;
  std::vector<Field> fields_;
  std::vector<std::string> bill_titles_;
  std::string shared_;
  Footnotes footnotes_;
};

}  // namespace

std::string run_table(const RunOutput& output, std::size_t width) {
  if (output.results.empty()) return wrapped(output.name, width) + "no runs\n";
  return RunTable(output, width).text();
}

}  // namespace fabricsim
