#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>
#include <protozero/pbf_reader.hpp>

#include "core/format.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "fabrics/spec.hpp"
#include "input/formats/trace/chakra.hpp"

namespace fabricsim::traces {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

constexpr std::size_t most_nodes = 20'000'000;

/// The schema's NodeType.
enum NodeType : std::uint8_t { invalid, metadata, load, store, compute, send, receive, collective };

/// By the schema's CollectiveCommType.
constexpr std::array comm_types = {
    Operation::allreduce,     Operation::reduce,    Operation::allgather, Operation::gather,
    Operation::scatter,       Operation::broadcast, Operation::alltoall,  Operation::reducescatter,
    Operation::reducescatter, Operation::barrier};

/// The next message with its length, which stays in the stream; nothing if it is cut short.
std::optional<std::pair<std::string_view, std::size_t>> peek_message(TraceStream& stream) {
  const std::string_view head = stream.at_least(protozero::max_varint_length);
  const char* body = head.data();
  const std::uint64_t length = protozero::decode_varint(&body, head.data() + head.size());
  if (static_cast<double>(length) > largest_record.count()) return std::nullopt;
  const std::size_t prefix = body - head.data();
  const std::string_view text = stream.at_least(prefix + length);
  if (text.size() < prefix + length) return std::nullopt;
  return std::pair(text.substr(prefix, length), prefix + length);
}

pbf_reader reader_of(std::string_view message) { return {message.data(), message.size()}; }

// The library only asserts a field's wire type, so these check it.

std::string_view text_in(pbf_reader& field) {
  if (field.wire_type() != Wire::length_delimited)
    throw protozero::unknown_pbf_wire_type_exception();
  const protozero::data_view view = field.get_view();
  return {view.data(), view.size()};
}

std::uint64_t varint_in(pbf_reader& field) {
  if (field.wire_type() != Wire::varint) throw protozero::unknown_pbf_wire_type_exception();
  return field.get_uint64();
}

struct Attribute {
  std::string_view name;
  std::optional<std::string_view> text;
  double number = 0;
};

/// Writers differ in the type that they give a number, so any will do.
Attribute attribute_in(std::string_view message) {
  Attribute found;
  for (pbf_reader field = reader_of(message); field.next();) {
    const std::uint32_t tag = field.tag();
    if (tag == 1 || tag == 29) {
      tag == 1 ? found.name = text_in(field) : found.text.emplace(text_in(field));
    } else if (field.wire_type() == Wire::varint) {
      found.number =
          static_cast<double>(tag == 15 || tag == 17 ? field.get_sint64() : field.get_int64());
    } else if (field.wire_type() == Wire::fixed64) {
      found.number = tag == 3 ? field.get_double() : static_cast<double>(field.get_sfixed64());
    } else if (field.wire_type() == Wire::fixed32) {
      found.number = tag == 5    ? static_cast<double>(field.get_float())
                     : tag == 19 ? 1.0 * field.get_fixed32()
                                 : 1.0 * field.get_sfixed32();
    } else {
      field.skip();
    }
  }
  return found;
}

struct ChakraNode {
  std::uint64_t id = 0;
  std::string_view name;
  std::uint64_t type = invalid;
  Duration start;
  Duration time;
  std::string_view inputs;
  std::optional<double> comm_type;
  std::optional<double> size;
  std::optional<double> source;
  std::optional<double> destination;
  double tag = 0;
  std::string group;
  bool on_cpu = false;
  std::optional<double> stream;
  std::optional<double> thread;
  bool has_work = false;  ///< It counts operations, from which a simulator is to find its time
};

class ChakraReader {
 public:
  explicit ChakraReader(TraceStream& stream) : stream_(stream) { trace_.file = stream.name(); }

  ChakraFile read() {
    try {
      read_metadata(take_message());
      while (!stream_.at_least(1).empty()) {
        if (ids_.size() == most_nodes)
          stream_.fail("over the limit of " + grouped(most_nodes) + " nodes");
        add(parse_node(take_message()));
      }
    } catch (const protozero::exception&) {
      stream_.fail(
          fmt::format("the message after node {} is not valid protobuf", grouped(ids_.size())));
    }
    if (ids_.empty()) stream_.fail("the Chakra trace has no nodes");
    link_nodes();
    add_caveats();
    if (last_end_ > first_start_ && is_dated_) file_.measured = last_end_ - first_start_;
    trace_.rank = rank_in_name();
    return std::move(file_);
  }

 private:
  std::string_view take_message() {
    const auto message = peek_message(stream_);
    if (!message) {
      stream_.fail(
          fmt::format("the file is cut short or damaged after node {}", grouped(ids_.size())));
    }
    stream_.drop(message->second);
    return message->first;
  }

  [[nodiscard]] Rank rank_in_name() const {
    std::filesystem::path name = std::filesystem::path(stream_.name()).filename();
    for (const char* ending : {".gz", ".et"}) {
      if (name.extension() == ending) name = name.stem();
    }
    const std::string stem = name;
    const std::string_view prefix(stem.data(), stem.find_last_not_of("0123456789") + 1);
    if (!prefix.empty() && is_letter(prefix.back()) && !prefix.ends_with("rank"))
      return 0;  // resnet50
    Rank rank = 0;
    std::from_chars(stem.data() + prefix.size(), stem.data() + stem.size(), rank);
    return rank < most_gpus ? rank : 0;
  }

  void read_metadata(std::string_view message) {
    for (pbf_reader field = reader_of(message); field.next(2);) {
      const auto [name, text, number] = attribute_in(text_in(field));
      if (name == "schema" && text == "symbolic_tensor_network") file_.counts_elements = true;
      if (name != "input_file" || !text || text->empty() || !is_capital(text->front())) continue;
      file_.warnings.push_back({"trace-assumed",
                                "Chakra's text converter writes cycles as microseconds, so compute "
                                "may be 1,000 times too long; give the text file itself"});
    }
  }

  ChakraNode parse_node(std::string_view message) {
    ChakraNode node;
    const auto microseconds = [](std::uint64_t count) { return 1_us * static_cast<double>(count); };
    for (pbf_reader field = reader_of(message); field.next();) {
      switch (field.tag()) {
        case 1:
          node.id = varint_in(field);
          break;
        case 2:
          node.name = text_in(field);
          break;
        case 3:
          node.type = varint_in(field);
          break;
        case 4:  // ctrl_deps name a node's caller, which it does not wait for
          ++with_callers_;
          field.skip();
          break;
        case 5:  // data_deps
          if (field.wire_type() != Wire::length_delimited) {
            awaited_.push_back(varint_in(field));
          } else {
            for (const std::uint64_t id : field.get_packed_uint64()) awaited_.push_back(id);
          }
          break;
        case 6:
          node.start = microseconds(varint_in(field));
          break;
        case 7:
          node.time = microseconds(varint_in(field));
          break;
        case 8:
          node.inputs = text_in(field);
          break;
        case 10:
          note(attribute_in(text_in(field)), node);
          break;
        default:
          field.skip();
      }
    }
    return node;
  }

  void note(const Attribute& attribute, ChakraNode& node) const {
    const auto& [name, text, number] = attribute;
    const auto count = [&](double most) {
      if (!attribute.text && attribute.number >= 0 && attribute.number <= most)
        return attribute.number;
      stream_.fail(fmt::format("node {} has an impossible {}", node.id, attribute.name));
    };
    if (name == "comm_type") node.comm_type = count(1e9);
    if (name == "comm_size") node.size = count(1e15);
    if (name == "comm_src") node.source = count(most_gpus - 1);
    if (name == "comm_dst") node.destination = count(most_gpus - 1);
    if (name == "comm_tag" && std::abs(number) < 9e18) node.tag = number;
    if (name == "pg_name") node.group = text ? std::string(*text) : fmt::format("{}", number);
    if (name == "is_cpu_op") node.on_cpu = number != 0;
    if (name == "stream") node.stream = number;
    if (name == "tid") node.thread = number;
    if (name == "num_ops") node.has_work = number > 0;
  }

  void add(const ChakraNode& given) {
    if (given.type > collective)
      stream_.fail(
          fmt::format("node {} has type {}, which Chakra does not define", given.id, given.type));
    ids_.emplace_back(given.id, ids_.size());
    trace_.waits.resize(awaited_.size());
    Node node{.name = name_of(given.name), .time = given.time};
    if (given.type == metadata) add_listed_groups(given.inputs, file_);
    if (given.type == compute) trace_.compute += given.time;
    if (given.type <= metadata) {
      trace_.add({.name = node.name});
      return;
    }
    if (given.start > Duration() || given.time > Duration()) note_dates(given);
    // A converted trace gives the type of a collective also to the CPU's call that launches it.
    const bool communicates =
        given.type >= send && (!given.on_cpu || given.comm_type || given.size);
    if (communicates) return add_communication(given, node);
    if (given.on_cpu) {
      has_cpu_nodes_ = true;
      node.stream = name_of(fmt::format("CPU thread {}", given.thread.value_or(0)));
    } else {
      node.activity = given.type == compute ? Activity::compute : Activity::copy;
      node.stream = name_of(stream_of(given, given.type == compute ? "compute" : "memory"));
    }
    if (given.time == Duration() && (given.has_work || given.type != compute) && !given.on_cpu)
      ++untimed_;
    trace_.add(node);
  }

  void note_dates(const ChakraNode& given) {
    is_dated_ = is_dated_ || given.start > Duration();
    if (last_end_ == Duration()) first_start_ = given.start;
    first_start_ = std::min(first_start_, given.start);
    last_end_ = std::max(last_end_, given.start + given.time);
  }

  /// Older converters give a kernel's stream as its thread.
  static std::string stream_of(const ChakraNode& given, const std::string& otherwise) {
    const std::optional<double> stream = given.stream ? given.stream : given.thread;
    return stream ? fmt::format("stream {}", *stream) : otherwise;
  }

  void add_communication(const ChakraNode& given, Node node) {
    Communication made{.tag = static_cast<std::int64_t>(given.tag)};
    if (given.size) made.size = Bytes(*given.size);
    node.activity = Activity::communication;
    if (given.type == collective) {
      if (given.comm_type.value_or(1e9) < comm_types.size())
        made.operation = comm_types[static_cast<std::size_t>(*given.comm_type)];
      // A group runs one collective at a time.
      node.stream = name_of(stream_of(given, "collectives " + given.group));
      const auto [group, is_new] = groups_.try_emplace(given.group, trace_.groups.size());
      if (is_new) trace_.groups.push_back({given.group});
      made.group = group->second;
    } else {
      made.operation = given.type == send ? Operation::send : Operation::recv;
      const std::optional<double> peer = given.type == send ? given.destination : given.source;
      if (peer) made.peer = static_cast<Rank>(*peer);
    }
    trace_.add(node, made);
  }

  /// Turns ids into indices, and adds the node that ends the step.
  void link_nodes() {
    std::ranges::sort(ids_);
    const auto twice = std::ranges::adjacent_find(ids_, {}, &IdAndIndex::first);
    if (twice != ids_.end()) stream_.fail(fmt::format("two nodes have the id {}", twice->first));
    std::vector<bool> has_followers(ids_.size());
    for (std::size_t wait = 0; wait < awaited_.size(); ++wait) {
      const auto found = std::ranges::lower_bound(ids_, awaited_[wait], {}, &IdAndIndex::first);
      if (found == ids_.end() || found->first != awaited_[wait]) {
        ++dangling_;
        continue;
      }
      trace_.waits[wait].node = found->second;
      has_followers[found->second] = true;
    }
    for (std::uint32_t node = 0; node < ids_.size(); ++node) {
      if (has_followers[node]) continue;
      trace_.waits.push_back({node});
      loose_ += trace_.nodes[node].activity == Activity::communication ? 1 : 0;
    }
    trace_.add({});
  }

  void add_caveats() {
    const auto warn = [&](std::size_t count, const char* code, const char* message) {
      if (count > 0)
        file_.warnings.push_back({code, fmt::format(fmt::runtime(message), grouped(count))});
    };
    warn(untimed_, "not-replayed",
         "{} compute or memory nodes have no duration and take no time, so the step may be its "
         "communication alone");
    warn(awaited_.empty() ? with_callers_ : 0, "trace-assumed",
         "no node has data_deps, and the ctrl_deps of {} are not followed, so only streams order "
         "the work");
    warn(dangling_, "trace-assumed",
         "{} data_deps name nodes that the file lacks, and are dropped");
    warn(
        has_cpu_nodes_ ? loose_ : 0, "trace-assumed",
        "nothing waits for {} of the collectives, as the converter drops waits between streams, so "
        "they may overlap too well; replay the profiler's own JSON if you have it");
  }

  std::uint32_t name_of(std::string_view name) {
    const auto [entry, is_new] = names_.try_emplace(std::string(name), trace_.names.size());
    if (is_new) trace_.names.emplace_back(name);
    return entry->second;
  }

  using IdAndIndex = std::pair<std::uint64_t, std::uint32_t>;

  TraceStream& stream_;
  ChakraFile file_;
  RankTrace& trace_ = file_.trace;
  std::vector<IdAndIndex> ids_;
  std::vector<std::uint64_t> awaited_;  ///< Like RankTrace::waits
  std::unordered_map<std::string, std::uint32_t> names_;
  std::map<std::string, std::uint32_t> groups_;
  bool is_dated_ = false;
  Duration first_start_;
  Duration last_end_;
  bool has_cpu_nodes_ = false;
  std::size_t untimed_ = 0;
  std::size_t with_callers_ = 0;
  std::size_t dangling_ = 0;
  std::size_t loose_ = 0;  ///< Communication that nothing waits for
};

}  // namespace

/// Text can look like a length, but not like a whole message of a version and attributes.
bool is_chakra(TraceStream& stream) {
  try {
    const auto message = peek_message(stream);
    if (!message) return false;
    if (message->first.empty()) return stream.at_least(2).size() > 1 && stream.window()[1] != 0;
    int versions = 0;
    for (pbf_reader field = reader_of(message->first); field.next();) {
      const std::uint32_t tag = field.tag();
      const std::string_view text = text_in(field);
      if (tag > 2 || (tag == 1 && (++versions > 1 || contains(text, '\n', '"')))) return false;
    }
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

ChakraFile read_chakra(TraceStream& stream) { return ChakraReader(stream).read(); }

}  // namespace fabricsim::traces
