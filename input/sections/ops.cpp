#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "core/parse.hpp"
#include "input/sections/workload_kinds.hpp"
#include "sim/workload.hpp"

namespace fabricsim {
namespace {

/// A list, or one value standing for a list of one.
std::vector<Section> one_or_more(const Section& value) {
  return value.is_scalar() ? std::vector{value} : value.items();
}

/// "5", or "4-7" for several.
std::pair<Rank, Rank> parse_rank_range(std::string_view text) {
  const std::size_t dash = text.find('-', 1);
  const std::uint64_t first = parse_count(text.substr(0, dash));
  const std::uint64_t last = dash == text.npos ? first : parse_count(text.substr(dash + 1));
  if (first > last || last >= most_ranks) {
    throw InputError(fmt::format("found {}; use a rank below {}, or a rising range such as 4-7",
                                 in_quotes(text), most_ranks));
  }
  return {static_cast<Rank>(first), static_cast<Rank>(last)};
}

RankList read_members(const Section& list) {
  RankList members;
  std::map<Rank, Rank> first_by_last;
  for (const Section& item : one_or_more(list)) {
    const auto [first, last] = item.parsed(parse_rank_range);
    if (const auto met = first_by_last.lower_bound(first);
        met != first_by_last.end() && met->second <= last) {
      item.fail(fmt::format("rank {} is listed twice", std::max(first, met->second)));
    }
    first_by_last[last] = first;
    members.push_back({JobRank(first), JobRank(last)});
  }
  if (list && members.empty()) list.fail("is empty; list the ranks, or leave it out for all");
  return members;
}

Form one_or_list(const Form& item) { return Form::either({item, Form::list(item)}); }

Takes<RankList> rank_list() { return {one_or_list(takes::text({"4-7"}).form), read_members}; }

Takes<GroupsSpec> groups_section() {
  const Keys<GroupsSpec> keys{
      {"size", &GroupsSpec::size, takes::count(1, most_ranks), "Ranks in each group"},
      {"stride", &GroupsSpec::stride, takes::count(1, most_ranks),
       "Distance between a group's ranks"},
      {"axis", &GroupsSpec::axis, takes::count(0, most_ranks),
       "Each line of this torus axis is a group"},
  };
  return takes::section(keys).then([](const Section& section, const GroupsSpec& groups) {
    if (!groups.axis && !section["size"])
      section["size"].fail("missing; give the ranks in each group");
    if (!groups.axis) return;
    for (const std::string_view rival : {"size", "stride"}) {
      section[rival].forbid(
          "cannot be given with axis, which makes each line of the torus a group");
    }
  });
}

/// Who takes part in a collective.
const Keys<OpSpec>& membership_keys() {
  static const Keys<OpSpec> keys{
      {"members", &OpSpec::members, rank_list(), "The ranks that take part; by default all"},
      {"groups", &OpSpec::groups, groups_section(), "Run it at once in disjoint groups"},
  };
  return keys;
}

Takes<TransferSpec> transfer_ends() {
  const Takes<RankList> ranks = rank_list().required("a rank, or several such as 0-7");
  return takes::section<TransferSpec>({
      {"from", &TransferSpec::from, ranks, "The senders"},
      {"to", &TransferSpec::to, ranks, "The receiver of each sender, in order"},
  });
}

const Keys<OpSpec>& listed_op_keys() {
  static const Keys<OpSpec> keys =
      request_keys() + membership_keys() +
      Keys<OpSpec>{
          {"name", &OpSpec::name, takes::text(), "For results, and for other ops to wait for"},
          {"compute", &OpSpec::compute, takes::time(), "Spent before it sends"},
          {"transfer", &OpSpec::transfer, transfer_ends(),
           "In place of a collective: send size from rank to rank"},
          {"stream", &OpSpec::stream, takes::text(),
           "Each rank runs the ops of one stream in turn"},
          {"priority", &OpSpec::priority, takes::count(0, highest_priority),
           "Its traffic class; the packet engine serves a higher one first"},
          {"after", one_or_list(takes::text().form), "Ops that must be wholly over first"},
          {"after_local", one_or_list(takes::text().form),
           "Ops that each rank must itself finish first"},
      };
  return keys;
}

Bytes read_transfer_size(const Section& item, const Section& workload,
                         std::set<std::string_view>& inherited) {
  for (const Names keys : {request_keys().names(), membership_keys().names()}) {
    for (const std::string_view key : keys) {
      if (key != "size") item[key].forbid("cannot be given with transfer, which needs only a size");
    }
  }
  const bool inherits = !item["size"] && workload["size"];
  if (inherits) inherited.insert("size");
  return buffer_size().read((inherits ? workload : item)["size"]);
}

OpSpec read_listed_op(const Section& item, const Section& workload, std::size_t index,
                      std::set<std::string_view>& inherited) {
  OpSpec op = listed_op_keys().read(item, {.name = fmt::format("ops[{}]", index)});
  const auto has = [&](std::string_view key) { return static_cast<bool>(item[key]); };
  if (op.transfer) {
    op.transfer->size = read_transfer_size(item, workload, inherited);
  } else if (!item["compute"] || std::ranges::any_of(request_keys().names(), has)) {
    read_request(item, workload, op, inherited);
  }
  return op;
}

std::vector<std::uint32_t> read_op_names(const Section& list,
                                         const std::map<std::string, std::uint32_t>& indices) {
  std::vector<std::uint32_t> found;
  for (const Section& item : one_or_more(list)) {
    const std::string name = item.text();
    if (const auto entry = indices.find(name); entry != indices.end()) {
      found.push_back(entry->second);
      continue;
    }
    const auto nearest = nearest_name(
        name, mapped(indices, [](const auto& entry) { return std::string_view(entry.first); }));
    item.fail(fmt::format("no op is named {}; {}", in_quotes(name),
                          nearest ? "did you mean " + in_quotes(*nearest) + "?"
                                  : "give that name to the op to wait for"));
  }
  return found;
}

/// A default that the ops replace with their own is harmless, unless a sweep varies it.
void check_defaults(const Section& workload, const std::vector<Section>& items,
                    const std::set<std::string_view>& inherited) {
  if (const Section name = workload["collective"])
    std::ignore = name.choice_index(collective_names);
  for (const std::string_view key : request_keys().names()) {
    if (!workload[key] || inherited.contains(key)) continue;
    const auto has_own = [&](const Section& item) { return static_cast<bool>(item[key]); };
    if (workload[key].layer() != Layer::sweep && std::ranges::any_of(items, has_own)) continue;
    workload[key].fail("has no effect, since no op needs this default");
  }
}

std::vector<OpSpec> read_ops(const Section& workload) {
  for (const std::string_view key : membership_keys().names()) {
    workload[key].forbid("cannot be given with ops; put it in each op that needs it");
  }
  const std::vector<Section> items = workload["ops"].items();
  if (items.empty()) workload["ops"].fail("is empty; list collectives and compute times");
  std::vector<OpSpec> ops;
  std::map<std::string, std::uint32_t> indices;
  std::set<std::string_view> inherited;
  for (const Section& item : items) {
    ops.push_back(read_listed_op(item, workload, ops.size(), inherited));
    if (!indices.try_emplace(ops.back().name, ops.size() - 1).second) {
      item["name"].fail("another op has this name; names must differ");
    }
  }
  check_defaults(workload, items, inherited);
  for (std::size_t index = 0; index < ops.size(); ++index) {
    ops[index].after = read_op_names(items[index]["after"], indices);
    ops[index].after_local = read_op_names(items[index]["after_local"], indices);
  }
  return ops;
}

WorkloadSpec read_ops_workload(const Section& workload) {
  PlacementSpec placement = read_placement(workload);
  if (workload["ops"]) return {std::move(placement), OpsSpec{read_ops(workload), 0}};
  OpSpec op;
  std::set<std::string_view> inherited;
  read_request(workload, workload, op, inherited);
  op.name = name_of(op.request->collective);
  membership_keys().read_into(op, workload);
  return {std::move(placement), OpsSpec{{op}}};
}

}  // namespace

WorkloadReader ops_reader() {
  const Form ops =
      Form::list(listed_op_keys().form())
          .named("ops", "Collectives, transfers and compute times that share the fabric");
  const Form single = (request_keys() + membership_keys()).form();
  return {"", single.with(placement_keys().form().parts).with({ops}), read_ops_workload};
}

}  // namespace fabricsim
