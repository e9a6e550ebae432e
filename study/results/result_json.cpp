#include "study/results/result_json.hpp"

#include <sstream>

#include <nlohmann/json.hpp>

#include "core/lists.hpp"
#include "core/names.hpp"

namespace fabricsim {
namespace {

/// A place in a run's JSON. carry() writes a value there or, if `Tree` is const, reads it from
/// there, so that each field is listed once for both directions.
template <class Tree>
class JsonPlace {
 public:
  explicit JsonPlace(Tree& json) : json_(json) {}

  void carry(Result& result) const {
    at("variant").carry(result.variant);
    at("params").carry(result.params);
    at("status").carry_name(result.status, status_names);
    const bool ok = result.status == Status::ok;
    if (has("message", !ok)) at("message").carry(result.message);
    if (has("invalid", result.invalid)) at("invalid").carry(result.invalid);
    if (writes ? result.subject.has_value() : ok || json_.contains("ranks")) carry(result.subject);
    if (writes ? result.timing.has_value() : ok) carry(result.timing);
    carry_if_any("candidates", result.candidates);
    carry_if_any("ruled_out", result.ruled_out);
    carry_if_any("layouts", result.layouts);
    carry_if_any("warnings", result.warnings);
  }

  void carry(LayoutRanking& ranking) const {
    at("candidates").carry(ranking.candidates);
    at("simulated").carry(ranking.simulated);
    at("too_large").carry(ranking.too_large);
    at("best").carry(ranking.best);
  }

  void carry(RankedLayout& layout) const {
    const JsonPlace settings = at("settings");
    for (auto& [key, text] : settings.keyed(layout.settings, &RankedLayout::Setting::first))
      settings.at(key).carry_yaml(text);
    layout.simulated = has("time_s", layout.simulated);
    at(layout.simulated ? "time_s" : "least_time_s").carry(layout.time);
    carry_if_any("why", layout.why);
  }

  void carry(RuledOut& candidate) const {
    at("algorithm").carry(candidate.algorithm);
    carry_if_any("inter_node", candidate.inter_node);
    carry_if_any("protocol", candidate.protocol);
    at("least_time_s").carry(candidate.least_time);
  }

  void carry(Subject& subject) const {
    at("gpus").carry(subject.gpus);
    at("ranks").carry(subject.ranks);
    at("ranks_per_node").carry(subject.ranks_per_node);
    at("group_size").carry(subject.group_size);
    at("collective").carry(subject.collective);
    at("algorithm").carry(subject.algorithm);
    carry_if_any("inter_node", subject.inter_node);
    carry_if_any("protocol", subject.protocol);
    at("size_bytes").carry_whole(subject.size);
    at("step_count").carry(subject.step_count);
    at("seed").carry(subject.seed);
    at("cost_usd").carry_whole(subject.cost_usd);
    at("power_w").carry_whole(subject.power_w);
    carry_if_any("total_cost_usd", subject.total_cost_usd);
    carry_if_any("prices_assume", subject.prices_assume);
    if (has("costs", true)) {
      at("costs").carry_name(subject.costs, cost_model_names);
    } else if (!subject.protocol.empty()) {
      subject.costs = CostModel::library;  // In release 0.1.0 only `auto` paid them
    }
  }

  void carry(RunTiming& timing) const {
    derive("method", timing.approximate ? "approximate" : "exact");
    timing.approximate = json_.at("method") == "approximate";
    at("time_s").carry(timing.time);
    carry_if_any("time_range_s", timing.time_range);
    at("algbw_bytes_per_s").carry(timing.algbw);
    at("busbw_bytes_per_s").carry(timing.busbw);
    at("lower_bound_s").carry(timing.lower_bound);
    at("limited_by").carry_name(timing.limited_by, limit_names);
    derive("bottleneck", nullptr);
    if (writes && !timing.hottest_links.empty()) at("bottleneck").carry(timing.hottest_links[0]);
    derive("tier_bytes", Json::object());
    for (TierLoad& load : at("tier_load").keyed(timing.tiers, &TierLoad::tier)) {
      at("tier_bytes").at(load.tier).carry(load.bytes);
      const JsonPlace place = at("tier_load").at(load.tier);
      place.at("links_used").carry(load.links_used);
      place.at("mean_utilization").carry(load.mean_utilization);
      place.at("peak_utilization").carry(load.peak_utilization);
    }
    if (has("hottest_links", true)) at("hottest_links").carry(timing.hottest_links);
    at("unfitted").carry(timing.unfitted);
    carry_if_any("phases", timing.phases);
    carry_if_any("ops", timing.ops);
    carry_if_any("flows", timing.flows);
    carry_if_any("packets", timing.packets);
    carry_if_any("training", timing.training);
    carry_if_any("reliability", timing.reliability);
    carry_if_any("imbalance", timing.imbalance);
    carry_if_any("jobs", timing.jobs);
    carry_if_any("usd_per_million_tokens", timing.usd_per_million_tokens);
    carry_if_any("trace", timing.trace);
  }

  void carry(TraceResult& trace) const {
    at("format").carry(trace.format);
    carry_if_any("step", trace.step);
    at("ranks").carry(trace.ranks);
    at("recorded_ranks").carry(trace.recorded_ranks);
    at("rank").carry(trace.rank);
    carry_if_any("measured_s", trace.measured);
    at("collectives").carry(trace.collectives);
    at("bytes").carry_whole(trace.bytes);
    at("compute_s").carry(trace.compute);
    for (OperationCount& each : at("operations").keyed(trace.operations, &OperationCount::name)) {
      at("operations").at(each.name).at("count").carry(each.count);
      at("operations").at(each.name).at("bytes").carry_whole(each.bytes);
    }
    carry_if_any("recorded", trace.recorded);
    at("predicted").carry(trace.predicted);
  }

  void carry(GpuTimes& times) const {
    at("compute_s").carry(times.compute);
    at("exposed_s").carry(times.exposed);
    at("copies_s").carry(times.copies);
    at("idle_s").carry(times.idle);
    at("timeline").at("compute").carry(times.compute_cells);
    at("timeline").at("communication").carry(times.communication_cells);
  }

  void carry(JobTime& job) const {
    at("name").carry(job.name);
    derive("time_s", job.time().seconds());
    at("alone_s").carry(job.alone);
    derive("slowdown", job.slowdown());
    at("longest_s").carry(job.longest);
    at("start_s").carry(job.start);
    at("end_s").carry(job.end);
    at("runs").carry(job.runs);
    if (has("background", job.background)) at("background").carry(job.background);
    at("ranks").carry(job.ranks);
    at("collective").carry(job.collective);
    at("algorithm").carry(job.algorithm);
    at("size_bytes").carry_whole(job.size);
    carry_if_any("model", job.model);
    carry_if_any("tokens_per_s", job.tokens_per_s);
    carry_if_any("reliability", job.reliability);
    carry_if_any("usd_per_million_tokens", job.usd_per_million_tokens);
  }

  void carry(TrainingResult& training) const {
    at("model").carry(training.model);
    at("order").carry(training.order);
    at("microbatches").carry(training.microbatches);
    at("tokens_per_s").carry(training.tokens_per_s);
    at("compute_s").carry(training.compute);
    at("bubble_s").carry(training.bubble);
    at("serial_s").carry(training.serial);
    at("jitter_s").carry(training.jitter);
    for (DimensionLoad& load : at("layout").keyed(training.dimensions, &DimensionLoad::name)) {
      at("layout").at(load.name).carry(load.size);
      at("bytes_per_gpu").at(load.name).carry(load.bytes_per_gpu);
      at("exposed_s").at(load.name).carry(load.exposed);
      at("exposed_latency_s").at(load.name).carry(load.exposed_latency);
      const JsonPlace tiers = at("tier_bytes").at(load.name);
      for (auto& [tier, bytes] : tiers.keyed(load.tiers, &std::pair<std::string, Bytes>::first)) {
        tiers.at(tier).carry(bytes);
      }
    }
    at("traffic_matrix").at("ranks_per_cell").carry(training.traffic.ranks_per_cell);
    at("traffic_matrix").at("bytes").carry(training.traffic.rows);
    carry_if_any("optimizer_s", training.optimizer);
    carry_if_any("mfu", training.mfu);
    if (training.memory) derive("memory_bytes", training.memory->total().count());
    carry_if_any("memory", training.memory);
    carry_if_any("timeline", training.timeline);
  }

  void carry(StageSummary& stage) const {
    at("stage").carry(stage.stage);
    at("memory_bytes").carry(stage.memory);
    at("activity").carry(stage.activity);
  }

  void carry(GpuMemory& memory) const {
    at("weights").carry(memory.weights);
    at("gradients").carry(memory.gradients);
    at("optimizer").carry(memory.optimizer);
    at("activations").carry(memory.activations);
    at("buffers").carry(memory.buffers);
  }

  void carry(Reliability& reliability) const {
    derive("assumes", Reliability::assumption);
    at("nodes").carry(reliability.nodes);
    at("expected_interruptions").carry(reliability.interruptions);
    at("chance_of_none").carry(reliability.chance_of_none);
    carry_if_any("goodput", reliability.goodput);
    if (reliability.goodput) at("checkpoint_interval_s").carry(reliability.checkpoint_interval);
    carry_if_any("checkpoint", reliability.checkpoint);
  }

  void carry(CheckpointWrite& write) const {
    at("size_bytes").carry_whole(write.size);
    at("time_s").carry(write.time);
  }

  void carry(TimeRange& range) const {
    std::vector<Duration> ends = {range.low, range.high};
    carry(ends);
    if (ends.size() != 2) throw InputError("a range is [low, high]");
    range = {ends[0], ends[1]};
  }

  void carry(LinkLoad& load) const {
    at("tier").carry(load.tier);
    at("link").carry(load.link);
    at("utilization").carry(load.utilization);
    at("bytes").carry(load.bytes);
  }

  void carry(NamedTime& phase) const {
    at("name").carry(phase.name);
    at("time_s").carry(phase.time);
  }

  void carry(OpTime& op) const {
    at("name").carry(op.name);
    at("start_s").carry(op.start);
    at("end_s").carry(op.end);
    derive("time_s", (op.end - op.start).seconds());
  }

  void carry(FlowTime& flow) const {
    at("src").carry(flow.source);
    at("dst").carry(flow.destination);
    at("start_s").carry(flow.start);
    at("end_s").carry(flow.end);
  }

  void carry(PacketStats& packets) const {
    at("sent").carry_whole(packets.sent);
    PortCounts total = packets.total();
    carry(total);
    at("interval_s").carry(packets.interval);
    for (TierPackets& tier : at("tiers").keyed(packets.tiers, &TierPackets::tier)) {
      const JsonPlace place = at("tiers").at(tier.tier);
      place.carry(tier.counts);
      place.at("queue_bytes").carry(tier.queue);
      place.at("paused_ports").carry(tier.paused_ports);
    }
  }

  void carry(PortCounts& counts) const {
    at("pauses").carry_whole(counts.pauses);
    at("marks").carry_whole(counts.marks);
    at("trims").carry_whole(counts.trims);
    at("drops").carry_whole(counts.drops);
    at("max_queue_bytes").carry_whole(counts.max_queue);
    at("paused_s").carry(counts.paused);
  }

  void carry(Imbalance& imbalance) const {
    at("sent").carry(imbalance.sent);
    at("received").carry(imbalance.received);
  }

  void carry(Candidate& candidate) const {
    at("algorithm").carry(candidate.algorithm);
    at("status").carry_name(candidate.status, status_names);
    carry_if_any("inter_node", candidate.inter_node);
    carry_if_any("protocol", candidate.protocol);
    if (has("time_s", candidate.status == Status::ok)) at("time_s").carry(candidate.time);
  }

  void carry(Warning& warning) const {
    at("code").carry(warning.code);
    at("message").carry(warning.message);
  }

  /// The field is left out where the value is empty.
  template <class T>
  void carry_if_any(const char* key, T& value) const {
    if (has(key, !value.empty())) at(key).carry(value);
  }
  template <class T>
  void carry_if_any(const char* key, std::optional<T>& value) const {
    if (has(key, value.has_value())) at(key).carry(value);
  }

 private:
  static constexpr bool writes = !std::is_const_v<Tree>;

  [[nodiscard]] JsonPlace at(const std::string& key) const {
    if constexpr (writes) return JsonPlace(json_[key]);
    return JsonPlace(json_.at(key));
  }

  /// For a field that may be absent.
  [[nodiscard]] bool has(const char* key, bool is_written) const {
    return writes ? is_written : json_.contains(key);
  }

  /// A field that is written but not read back.
  void derive(const char* key, const Json& value) const {
    if constexpr (writes) json_[key] = value;
  }

  /// The items whose names are this object's keys.
  template <class Item>
  std::vector<Item>& keyed(std::vector<Item>& items, std::string Item::*name) const {
    if constexpr (writes) json_ = Json::object();
    for (const auto& entry : json_.items()) items.emplace_back().*name = entry.key();
    return items;
  }

  template <class T>
  void carry(T& value) const {
    if constexpr (std::is_base_of_v<Quantity<T>, T>) {
      double figure = value / T(1);
      carry(figure);
      value = T(figure);
    } else if constexpr (writes) {
      json_ = value;
    } else {
      json_.get_to(value);
    }
  }

  template <class T>
  void carry(std::optional<T>& value) const {
    carry(value ? *value : value.emplace());
  }

  template <class T>
  void carry(std::vector<T>& items) const {
    if constexpr (writes) json_ = Json::array_t(items.size());
    items.resize(json_.template get_ref<const Json::array_t&>().size());
    for (std::size_t index = 0; index < items.size(); ++index)
      JsonPlace(json_[index]).carry(items[index]);
  }

  void carry(Params& params) const {
    if constexpr (writes) {
      json_ = params_json(params);
    } else {
      for (const auto& [key, value] : json_.items()) {
        const std::string text = json_text(value, -1);
        params.push_back({key, value.is_string() ? value.template get<std::string>() : text, text});
      }
    }
  }

  /// A number, a flag, a word or a list of words.
  void carry_yaml(std::string& text) const {
    if constexpr (writes) {
      if (!text.starts_with('[')) {
        json_ = Json::accept(text) ? Json::parse(text) : Json(text);
        return;
      }
      std::istringstream words(text.substr(1, text.size() - 2));
      for (std::string word; std::getline(words >> std::ws, word, ',');) json_.push_back(word);
    } else if (json_.is_array()) {
      text = "[" + joined(json_.template get<std::vector<std::string>>(), ", ") + "]";
    } else {
      text = json_.is_string() ? json_.template get<std::string>() : json_.dump();
    }
  }

  template <class T>
  void carry_whole(T& value) const {
    carry(value);
    if constexpr (writes) json_ = json_number(json_);
  }

  template <class Enum>
  void carry_name(Enum& value, Names names) const {
    if constexpr (writes) json_ = name_of(value);
    value = static_cast<Enum>(choose_name(json_.template get<std::string>(), names));
  }

  Tree& json_;
};

template <class T>
Json written(T& value) {
  Json json;
  JsonPlace(json).carry(value);
  return json;
}

}  // namespace

Json result_json(Result result) { return written(result); }
Json training_json(TrainingResult training) { return written(training); }
Json reliability_json(Reliability reliability) { return written(reliability); }

void add_warnings_json(Warnings warnings, Json& json) {
  JsonPlace(json).carry_if_any("warnings", warnings);
}

Result result_from_json(const Json& json) {
  Result result;
  JsonPlace(json).carry(result);
  return result;
}

}  // namespace fabricsim
