#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "report/text/figures.hpp"
#include "report/text/run_table_parts.hpp"
#include "study/analysis/slowdown.hpp"

namespace fabricsim {
namespace {

std::string layout_line(const TrainingResult& training) {
  const std::string layout = joined(training.order, ", ", [&](const std::string& name) {
    const auto load = std::ranges::find(training.dimensions, name, &DimensionLoad::name);
    return load == training.dimensions.end() ? "" : name + " " + grouped(load->size);
  });
  return fmt::format("{} model; {}; {} a pipeline; {} tokens a second\n", training.model,
                     layout.empty() ? "one GPU" : layout + ", innermost first",
                     counted(training.microbatches, "microbatch"), grouped(training.tokens_per_s));
}

Table breakdown_table(const TrainingResult& training, Duration step) {
  Table table({{"part of the step"},
               {"time", Align::right},
               {"share", Align::right},
               {"sent per GPU", Align::right},
               {"tiers crossed"}});
  const auto add_time = [&](const std::string& name, Duration time) {
    if (time > Duration()) table.add_row({name, to_text(time), percent_text(time / step), "", ""});
  };
  add_time("compute", training.compute);
  add_time("pipeline bubble", training.bubble);
  add_time("serial part", training.serial);
  add_time("jitter and stragglers", training.jitter);
  for (const DimensionLoad& load : training.dimensions) {
    if (load.bytes_per_gpu == Bytes()) continue;
    table.add_row({load.name + ", exposed", to_text(load.exposed),
                   percent_text(load.exposed / step), to_text(load.bytes_per_gpu),
                   joined(load.tiers, ", ", &std::pair<std::string, Bytes>::first)});
  }
  return table;
}

std::string gpu_line(const TrainingResult& training) {
  if (!training.memory) return "";
  const GpuMemory& memory = *training.memory;
  return fmt::format(
      "\n{}Memory at its peak: {} (weights {}, gradients {}, optimizer {}, activations {}, buffers "
      "{})\n",
      training.mfu ? "MFU " + percent_text(*training.mfu) + ". " : "", to_text(memory.total()),
      to_text(memory.weights), to_text(memory.gradients), to_text(memory.optimizer),
      to_text(memory.activations), to_text(memory.buffers));
}

std::string trace_text(const TraceResult& trace, Duration step) {
  Table table =
      table_of({{fmt::format("on rank {}", trace.rank)}}, {"recorded", "predicted", "share"});
  table.add_row({"step", trace.measured ? to_text(*trace.measured) : "", to_text(step), ""});
  const auto add_part = [&](const char* name, Duration GpuTimes::*part) {
    const Duration time = trace.predicted.*part;
    table.add_row({name, trace.recorded ? to_text(*trace.recorded.*part) : "", to_text(time),
                   step > Duration() ? percent_text(time / step) : ""});
  };
  add_part("compute", &GpuTimes::compute);
  add_part("exposed communication", &GpuTimes::exposed);
  add_part("exposed copies", &GpuTimes::copies);
  add_part("idle", &GpuTimes::idle);
  const std::string operations = joined(trace.operations, ", ", [](const OperationCount& each) {
    return fmt::format("{} {} ({})", grouped(each.count), each.name, to_text(each.bytes));
  });
  return wrapped(fmt::format("{} of the trace, from {}. Rank {} has {}.",
                             trace.step.empty() ? "All" : trace.step,
                             counted(trace.recorded_ranks, "recorded rank"), trace.rank,
                             operations.empty() ? "no communication" : operations),
                 /*width=*/100) +
         "\n" + table.text();
}

std::string reliability_text(const Reliability& reliability) {
  std::string text =
      fmt::format("If {}, a job on {} expects {:.2f} interruptions, with a {:.1f}% chance of none.",
                  Reliability::assumption, counted(reliability.nodes, "node"),
                  reliability.interruptions, 100 * reliability.chance_of_none);
  if (reliability.goodput) {
    text += fmt::format(" Goodput is {}, with a checkpoint every {:.1f} min.",
                        goodput_text(*reliability.goodput), reliability.checkpoint_interval / 60_s);
  }
  if (const auto& write = reliability.checkpoint) {
    text += fmt::format(" Writing its {} to storage takes {}.", to_text(write->size),
                        to_text(write->time));
  }
  return wrapped(text, /*width=*/100);
}

/// Columns that no job fills are left out.
Table job_table(const std::vector<JobTime>& jobs) {
  Table table = table_of({{"job"}, {"work"}},
                         {"ranks", "start", "runs", "time", "alone", "slowdown", "longest",
                          "tokens/s", "per M tokens", "interruptions", "checkpoint", "goodput"});
  for (const JobTime& job : jobs) {
    const Reliability reliability = job.reliability.value_or(Reliability());
    const std::string size = job.size > Bytes() ? " " + to_text(job.size) : "";
    table.add_row({job.name, job.tokens_per_s ? job.model : job.collective + size,
                   grouped(job.ranks), job.start > Duration() ? to_text(job.start) : "",
                   job.runs > 1 ? grouped(job.runs) : "", to_text(job.time()), to_text(job.alone),
                   slowdown_text(job), job.runs > 1 ? to_text(job.longest) : "",
                   job.tokens_per_s ? grouped(*job.tokens_per_s) : "",
                   job.usd_per_million_tokens ? token_price_text(*job.usd_per_million_tokens) : "",
                   job.reliability ? fmt::format("{:.3g}", reliability.interruptions) : "",
                   reliability.checkpoint ? to_text(reliability.checkpoint->time) : "",
                   reliability.goodput ? goodput_text(*reliability.goodput) : ""});
  }
  return table;
}

/// Empty unless some tokens have a price.
std::string bill_text(const Subject& subject, const RunTiming& timing) {
  const auto is_priced = [](const JobTime& job) { return job.usd_per_million_tokens.has_value(); };
  const std::optional<double> tokens = timing.usd_per_million_tokens;
  if (!subject.total_cost_usd || (!tokens && std::ranges::none_of(timing.jobs, is_priced)))
    return "";
  return "\n" +
         wrapped(
             fmt::format("The cluster's whole bill is {}{}. {}", cost_text(*subject.total_cost_usd),
                         tokens ? ", and a million tokens cost " + token_price_text(*tokens) : "",
                         subject.prices_assume),
             /*width=*/100);
}

Table tier_table(const std::vector<TierLoad>& tiers) {
  Table table = table_of({{"tier"}}, {"bytes", "links used", "mean load", "peak load"});
  for (const TierLoad& tier : tiers) {
    if (tier.links_used == 0) continue;
    table.add_row({tier.tier, to_text(tier.bytes), grouped(tier.links_used),
                   percent_text(tier.mean_utilization), percent_text(tier.peak_utilization)});
  }
  return table;
}

Table packet_table(const PacketStats& packets) {
  Table table = table_of({{"ports sending on"}},
                         {"deepest queue", "pauses", "time paused", "marks", "trims", "drops"});
  for (const auto& [tier, counts, queue, paused_ports] : packets.tiers) {
    table.add_row({tier, to_text(counts.max_queue), grouped(counts.pauses), to_text(counts.paused),
                   grouped(counts.marks), grouped(counts.trims), grouped(counts.drops)});
  }
  return table;
}

/// Of many flows, the last few are given too, since a victim is usually listed last.
Table flow_table(const std::vector<FlowTime>& flows) {
  constexpr std::size_t at_each_end = 10;
  Table table = table_of({{"flow"}}, {"src", "dst", "start", "end", "time"});
  for (std::size_t row = 0; row < flows.size(); ++row) {
    const auto& [start, end, source, destination] = flows[row];
    if (row < at_each_end || row + at_each_end >= flows.size()) {
      table.add_row({grouped(row), std::to_string(source), std::to_string(destination),
                     to_text(start), to_text(end), to_text(end - start)});
    } else if (row == at_each_end) {
      table.add_row({counted(flows.size() - 2 * at_each_end, "more flow") + " in --format json"});
    }
  }
  return table;
}

Table phase_table(const std::vector<NamedTime>& phases) {
  Table table = table_of({{"phase"}}, {"time"});
  for (const NamedTime& phase : phases) table.add_row({phase.name, to_text(phase.time)});
  return table;
}

Table op_table(const std::vector<OpTime>& ops) {
  constexpr std::size_t most_rows = 100;
  Table table = table_of({{"op"}}, {"start", "end", "time"});
  for (std::size_t row = 0; row < std::min(ops.size(), most_rows); ++row) {
    const auto& [name, start, end] = ops[row];
    table.add_row({name, to_text(start), to_text(end), to_text(end - start)});
  }
  if (ops.size() > most_rows) {
    table.add_row({counted(ops.size() - most_rows, "more op") + " in --format json"});
  }
  return table;
}

Table candidate_table(const Result& result) {
  Table table = table_of({{"candidate"}}, {"time"});
  for (const auto& [algorithm, protocol, status, time, inter_node] : result.candidates) {
    table.add_row({algorithm_text(with_inter_node(algorithm, inter_node), protocol),
                   status == Status::ok ? to_text(time) : std::string(name_of(status))});
  }
  for (const auto& [algorithm, protocol, inter_node, least_time] : result.ruled_out) {
    table.add_row({algorithm_text(with_inter_node(algorithm, inter_node), protocol),
                   "over " + to_text(least_time)});
  }
  return table;
}

std::string ranking_text(const LayoutRanking& ranking) {
  std::vector<Column> columns = {{"time", Align::right}};
  for (const auto& [key, value] : ranking.best.front().settings) columns.push_back({key});
  columns.push_back({"loses by"});
  Table table(columns);
  for (const RankedLayout& layout : ranking.best) {
    std::vector<std::string> cells = {(layout.simulated ? "" : "over ") + to_text(layout.time)};
    for (const auto& [key, value] : layout.settings) cells.push_back(value);
    cells.push_back(layout.why);
    table.add_row(cells);
  }
  const std::string passed_over =
      ranking.too_large == 0 ? ""
                             : fmt::format(" {} more might be faster, but do not fit in memory.",
                                           grouped(ranking.too_large));
  return wrapped(fmt::format("The best layout, and its nearest rivals with other degrees. Of {} "
                             "that came near, {} were simulated.{}",
                             grouped(ranking.candidates), grouped(ranking.simulated), passed_over),
                 /*width=*/100) +
         "\n" + table.text();
}

std::vector<std::string> seed_row(const SeedSummary& summary,
                                  const std::optional<SeedSlowdown>& slowdown,
                                  const std::string& mark, Footnotes& footnotes) {
  std::vector<std::string> cells = {summary.variant};
  for (const Param& param : summary.params) cells.push_back(param_cell(param, footnotes));
  const std::size_t seeds = summary.finished + summary.unfinished;
  cells.push_back(summary.unfinished == 0 ? std::to_string(seeds)
                                          : fmt::format("{} of {}", summary.finished, seeds));
  const auto cell = [&](Duration time) { return summary.finished == 0 ? "" : to_text(time); };
  cells.insert(cells.end(), {cell(summary.least), cell(summary.median) + mark, cell(summary.p95),
                             cell(summary.most)});
  for (const auto figure : {&SeedSlowdown::median, &SeedSlowdown::p95}) {
    const double ratio = slowdown.value_or(SeedSlowdown()).*figure;
    cells.push_back(!slowdown ? "" : std::isinf(ratio) ? "cut off" : fmt::format("{:.3f}x", ratio));
  }
  return cells;
}

}  // namespace

std::string run_details(const Result& result) {
  if (!result.timing) return "";
  const RunTiming& timing = *result.timing;
  std::string text;
  if (const auto& training = timing.training) {
    text += "\n" + layout_line(*training) + "\n" + breakdown_table(*training, timing.time).text() +
            gpu_line(*training);
  }
  if (timing.trace) text += "\n" + trace_text(*timing.trace, timing.time);
  if (!timing.jobs.empty()) text += "\n" + job_table(timing.jobs).text();
  if (timing.reliability) text += "\n" + reliability_text(*timing.reliability);
  if (result.subject) text += bill_text(*result.subject, timing);
  if (!timing.hottest_links.empty()) text += "\n" + tier_table(timing.tiers).text();
  if (!timing.packets.empty()) {
    text += fmt::format("\n{} data packets sent\n\n{}", grouped(timing.packets.sent),
                        packet_table(timing.packets).text());
  }
  if (!timing.flows.empty()) text += "\n" + flow_table(timing.flows).text();
  if (!timing.phases.empty()) text += "\n" + phase_table(timing.phases).text();
  if (!timing.ops.empty()) text += "\n" + op_table(timing.ops).text();
  if (!result.candidates.empty()) text += "\n" + candidate_table(result).text();
  if (result.layouts) text += "\n" + ranking_text(*result.layouts);
  return text;
}

std::string seed_table(std::span<const Result> results, const std::string& baseline,
                       Footnotes& footnotes) {
  const std::vector<SeedSummary> summaries = summarize_seeds(results);
  if (summaries.empty()) return "";
  std::vector<Column> columns = {{"variant"}};
  const Params& params = summaries[0].params;
  for (const Param& param : params) columns.push_back(param_column(param, params));
  const Contests contests = contests_of_medians(results, summaries);
  const std::string median = "median" + fastest_mark(contests);
  Table table = table_of(columns, {"seeds", "best", median.c_str(), "p95", "worst",
                                   "median slowdown", "p95 slowdown"});
  const auto slowdowns = seed_slowdowns(results, baseline);
  for (const Rows& group : contests.groups) {
    for (const std::size_t row : group) {
      table.add_row(
          seed_row(summaries[row], slowdowns[row], fastest_mark(contests, row), footnotes));
    }
  }
  return "\n" + table.text();
}

}  // namespace fabricsim
