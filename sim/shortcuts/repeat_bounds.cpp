#include "sim/shortcuts/repeat_bounds.hpp"

#include <algorithm>
#include <cstdint>
#include <map>

#include "sim/lazy_array.hpp"

namespace fabricsim {
namespace {

struct Strand {
  std::size_t stage = 0;
  std::uint32_t steps = 0;
  Bracket period;
};

struct StrandFlow {
  Duration wait;
  Bytes size;  ///< On the wire
  std::uint32_t strand = 0;
  std::uint32_t first_link = 0;
  std::uint32_t link_count = 0;
};

struct SharedLink {
  Bandwidth rate;
  double weight = 0;  ///< Sum of its flows' fractions
  Bytes volume;       ///< Over all steps
  const StrandFlow* first_flow = nullptr;
  /// Its flows are alike, and it alone makes each of their strands as slow as that can be.
  bool sets_pace = true;

  [[nodiscard]] Duration period_of(const StrandFlow& flow) const {
    return flow.wait + weight * flow.size / rate;
  }
};

/// A stage whose ranks must end together.
struct JointEnd {
  struct FlowEnds {
    std::size_t flow;
    Rank from;
    Rank to;
  };

  std::size_t ranks = 0;
  std::vector<FlowEnds> flows;
};

class RepeatProof {
 public:
  RepeatProof(Sync sync, MessageRouter& paths)
      : lanes_tied_(sync == Sync::barrier), paths_(paths), numbers_(paths.adder_of(0)) {}

  /// False if the stages are not of a kind that can be bracketed.
  bool add(std::span<const RepeatedStage> stages) {
    for (std::size_t index = 0; index < stages.size(); ++index) {
      const RepeatedStage& stage = stages[index];
      if (lanes_tied_ && !stage.range.stage->lane_steps.empty()) return false;
      first_strands_.push_back(static_cast<std::uint32_t>(strands_.size()));
      const std::uint32_t strands = lanes_tied_ ? 1 : stage.op.schedule().lane_count();
      for (std::uint32_t lane = 0; lane < strands; ++lane) {
        strands_.push_back({index, stage.range.steps_of(lane)});
      }
      if (stage.must_end_together) together_[index] = {stage.op.members.size()};
    }
    return route_repeats(stages, paths_, [&](std::size_t stage, const RoutedMessage& routed) {
      add_message(stage, routed, stages[stage].must_end_together);
    });
  }

  std::optional<RepeatBounds> conclude(std::size_t stage_count) {
    load_links();
    bound_periods();
    find_pace_setters();
    RepeatBounds bounds{std::vector<Bracket>(stage_count), {}, messages_};
    for (const Strand& strand : strands_) {
      for (Bracket* const bracket : {&bounds.each[strand.stage], &bounds.all}) {
        bracket->least = std::max(bracket->least, strand.steps * strand.period.least);
        bracket->most = std::max(bracket->most, strand.steps * strand.period.most);
      }
    }
    for (const SharedLink& link : links_) {
      bounds.all.least = std::max(bounds.all.least, link.volume / link.rate);
    }
    for (const auto& [index, stage] : together_) {
      if (!ends_together(stage, bounds.each[index].most)) return std::nullopt;
    }
    return bounds;
  }

 private:
  void add_message(std::size_t stage, const RoutedMessage& routed, bool must_end_together) {
    const auto& [range, message, route, cost] = routed;
    messages_ += routed.repeats();
    for (const Route::Flow& flow : route.flows) {
      if (must_end_together)
        together_[stage].flows.push_back({flows_.size(), message.from, message.to});
      flows_.push_back({cost.wait + flow.latency, flow.share * message.size / cost.efficiency,
                        first_strands_[stage] + (lanes_tied_ ? 0 : message.lane),
                        static_cast<std::uint32_t>(shares_.size()), flow.link_count});
      for (const LinkShare& share : route.links_of(flow)) add_share(share);
    }
  }

  /// Renumbers links densely, so that the work does not grow with the fabric.
  void add_share(const LinkShare& share) {
    std::uint32_t& number = numbers_.touch(share.link);
    if (number == 0) {
      links_.push_back({paths_.router().rate(share.link)});
      number = static_cast<std::uint32_t>(links_.size());
    }
    shares_.push_back({number - 1, share.fraction});
  }

  [[nodiscard]] std::span<const LinkShare> shares_of(const StrandFlow& flow) const {
    return {shares_.data() + flow.first_link, flow.link_count};
  }

  void load_links() {
    for (const StrandFlow& flow : flows_) {
      for (const auto [number, fraction] : shares_of(flow)) {
        SharedLink& link = links_[number];
        link.weight += fraction;
        link.volume += strands_[flow.strand].steps * fraction * flow.size;
        if (link.first_flow == nullptr) link.first_flow = &flow;
      }
    }
  }

  void bound_periods() {
    for (const StrandFlow& flow : flows_) {
      Bracket& period = strands_[flow.strand].period;
      period = {std::max(period.least, flow.wait), std::max(period.most, flow.wait)};
      for (const auto [number, fraction] : shares_of(flow)) {
        const SharedLink& link = links_[number];
        period.least = std::max(period.least, flow.wait + fraction * flow.size / link.rate);
        period.most = std::max(period.most, link.period_of(flow));
      }
    }
  }

  void find_pace_setters() {
    for (const StrandFlow& flow : flows_) {
      const Strand& strand = strands_[flow.strand];
      for (const LinkShare& share : shares_of(flow)) {
        SharedLink& link = links_[share.link];
        const StrandFlow& first = *link.first_flow;
        link.sets_pace = link.sets_pace && flow.wait == first.wait && flow.size == first.size &&
                         strand.steps == strands_[first.strand].steps &&
                         Bracket{link.period_of(flow), strand.period.most}.is_exact();
      }
    }
    for (const StrandFlow& flow : flows_) {
      Bracket& period = strands_[flow.strand].period;
      for (const LinkShare& share : shares_of(flow)) {
        if (links_[share.link].sets_pace) period.least = period.most;
      }
    }
  }

  [[nodiscard]] bool ends_together(const JointEnd& stage, Duration end) const {
    const auto sets_pace = [&](const LinkShare& share) { return links_[share.link].sets_pace; };
    std::vector<bool> ends_last(stage.ranks);
    for (const auto& [index, from, to] : stage.flows) {
      const StrandFlow& flow = flows_[index];
      const Strand& strand = strands_[flow.strand];
      if (Bracket{strand.steps * strand.period.most, end}.is_exact() &&
          std::ranges::any_of(shares_of(flow), sets_pace)) {
        ends_last[from] = ends_last[to] = true;
      }
    }
    return std::find(ends_last.begin(), ends_last.end(), false) == ends_last.end();
  }

  bool lanes_tied_;
  MessageRouter& paths_;
  std::map<std::size_t, JointEnd> together_;  ///< By stage
  std::vector<std::uint32_t> first_strands_;  ///< By stage
  std::vector<Strand> strands_;
  std::vector<StrandFlow> flows_;
  std::vector<LinkShare> shares_;     ///< With our own link numbers
  LazyArray<std::uint32_t> numbers_;  ///< By LinkId: our number + 1, or 0
  std::vector<SharedLink> links_;
  double messages_ = 0;
};

}  // namespace

bool route_repeats(std::span<const RepeatedStage> stages, MessageRouter& paths,
                   const std::function<void(std::size_t, const RoutedMessage&)>& visit) {
  const bool adaptive = paths.router().adaptive();
  bool fixed = true;
  for (std::size_t index = 0; fixed && index < stages.size(); ++index) {
    const auto stranded =
        route_step(paths, stages[index].op, stages[index].range, [&](const RoutedMessage& routed) {
          fixed = fixed && routed.route.flows.back().leg == 0;
          if (fixed) visit(index, routed);
          if (adaptive) paths.count_flows(routed.route.links, +1);
        });
    fixed = fixed && !stranded;
  }
  fixed = fixed && (!adaptive || paths.has_idle_paths());
  paths.forget_flows();
  return fixed;
}

std::optional<RepeatBounds> bound_repeats(std::span<const RepeatedStage> stages, Sync sync,
                                          MessageRouter& paths) {
  RepeatProof proof(sync, paths);
  if (sync == Sync::receipt || !proof.add(stages)) return std::nullopt;
  return proof.conclude(stages.size());
}

}  // namespace fabricsim
