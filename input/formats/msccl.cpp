// Reads the XML that msccl-tools writes and RCCL runs.

#include "collectives/msccl.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include <fmt/core.h>
#include <pugixml.hpp>
#include <spdlog/spdlog.h>

#include "collectives/verify/goal.hpp"
#include "core/names.hpp"
#include "input/formats/formats.hpp"

namespace fabricsim {
namespace {

/// The attributes of each element, as in RCCL's src/misc/msccl/msccl_parser.cc.
const std::map<std::string, std::vector<std::string_view>> needed_by_rccl = {
    {"algo", {"nchannels", "proto", "coll", "minBytes", "maxBytes", "inplace", "outofplace"}},
    {"gpu", {"i_chunks", "o_chunks", "s_chunks"}},
    {"tb", {"send", "recv", "chan"}},
    {"step", {"s", "srcbuf", "srcoff", "dstbuf", "dstoff", "cnt", "depid", "deps", "hasdep"}},
};

class MscclReader {
 public:
  explicit MscclReader(const InputFile& file) : file_(file) {}

  ScheduleFile read(std::optional<Collective> fallback) {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(file_.text.data(), file_.text.size());
    if (!parsed) fail(parsed.offset, fmt::format("not well-formed XML: {}", parsed.description()));
    const pugi::xml_node algo = document.document_element();
    expect_element(algo, "algo");
    read_header(algo, fallback);

    std::vector<bool> seen(program_.ranks);
    for (const pugi::xml_node gpu : children(algo, "gpu")) {
      const auto rank = static_cast<Rank>(number(gpu, "id", 0, program_.ranks - 1));
      if (seen[rank]) fail(gpu, fmt::format("gpu {} is given twice", rank));
      seen[rank] = true;
      read_gpu(gpu, rank);
    }
    if (const auto absent = std::find(seen.begin(), seen.end(), false); absent != seen.end()) {
      fail(algo, fmt::format("gpu {} is missing; ngpus is {}", absent - seen.begin(), seen.size()));
    }
    // Every point of a study reads the file anew.
    if (static std::set<std::string> seen_files; seen_files.insert(file_.digest).second)
      warn_of_rccl(algo);
    msccl::Execution run = msccl::execute(program_);
    return {algo.attribute("name").value(), program_.collective, std::move(run.listing),
            std::move(run.deadlock)};
  }

 private:
  std::string located(std::ptrdiff_t offset, const std::string& problem) const {
    const std::string_view before = std::string_view(file_.text).substr(0, offset);
    return fmt::format("{}:{}: {}", file_.name, 1 + std::ranges::count(before, '\n'), problem);
  }
  [[noreturn]] void fail(std::ptrdiff_t offset, const std::string& problem) const {
    throw InputError(located(offset, problem));
  }
  [[noreturn]] void fail(const pugi::xml_node& node, const std::string& problem) const {
    fail(node.offset_debug(), problem);
  }

  /// RCCL's parser needs more than a simulation does, and has no defaults.
  void warn_of_rccl(const pugi::xml_node& algo) const {
    const auto warn = [&](const pugi::xml_node& node, const std::string& cause) {
      spdlog::warn(
          "{}", printable(located(node.offset_debug(), "RCCL would refuse this file: " + cause)));
    };
    for (const auto& [element, needed] : needed_by_rccl) {
      for (const pugi::xpath_node& found : algo.select_nodes(("//" + element).c_str())) {
        std::vector<std::string_view> lacking = needed;
        for (const pugi::xml_attribute& given : found.node().attributes())
          std::erase(lacking, given.name());
        if (lacking.empty()) continue;
        warn(found.node(), fmt::format("<{}> lacks {}", element, list_names(lacking, "and")));
        break;
      }
    }
    const std::string_view collective = name_of(program_.collective);
    if (algo.attribute("coll") && algo.attribute("coll").value() != collective)
      warn(algo, fmt::format("coll must be {}", in_quotes(collective)));
  }

  void expect_element(const pugi::xml_node& node, std::string_view name) const {
    if (node.name() == name) return;
    const bool is_text = node.type() != pugi::node_element;
    fail(node, fmt::format("found {}; MSCCL XML has <{}> here",
                           in_quotes(is_text ? node.value() : node.name()), name));
  }

  std::vector<pugi::xml_node> children(const pugi::xml_node& parent, std::string_view name) const {
    std::vector<pugi::xml_node> nodes(parent.begin(), parent.end());
    for (const pugi::xml_node& node : nodes) expect_element(node, name);
    return nodes;
  }

  std::int64_t number(const pugi::xml_node& node, const char* key, std::int64_t least,
                      std::int64_t most, std::optional<std::int64_t> fallback = {}) const {
    if (!node.attribute(key) && fallback) return *fallback;
    const std::string_view text = node.attribute(key).value();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < least || value > most) {
      fail(node, fmt::format("{} of <{}> is {}; use a whole number from {} to {}", key, node.name(),
                             node.attribute(key) ? in_quotes(text) : "missing", least, most));
    }
    return value;
  }

  std::size_t choice(const pugi::xml_node& node, const char* key, Names names) const {
    try {
      return choose_name(node.attribute(key).value(), names);
    } catch (const InputError& error) {
      fail(node, fmt::format("{} of <{}>: {}", key, node.name(), error.what()));
    }
  }

  void read_header(const pugi::xml_node& algo, std::optional<Collective> fallback) {
    const Names supported =
        Names(collective_names).first(static_cast<std::size_t>(Collective::sendrecv));
    const std::string_view named = algo.attribute("coll").value();
    const bool unnamed = named.empty() || named == "custom";
    program_.collective = unnamed && fallback && *fallback < Collective::sendrecv
                              ? *fallback
                              : static_cast<Collective>(choice(algo, "coll", supported));
    program_.ranks = static_cast<std::uint32_t>(number(algo, "ngpus", 1, most_listed_ranks));
    program_.chunks =
        static_cast<std::uint32_t>(number(algo, "nchunksperloop", 1, most_listed_blocks));
    program_.in_place = number(algo, "inplace", 0, 1, 0) == 1;
    if (splits_by_rank(program_.collective) && program_.chunks % program_.ranks != 0) {
      fail(algo, fmt::format("nchunksperloop must be a multiple of the {} GPUs", program_.ranks));
    }
    spend(algo, std::size_t{program_.ranks} * program_.chunks);
  }

  void read_gpu(const pugi::xml_node& gpu, Rank rank) {
    scratch_ = static_cast<std::uint32_t>(number(gpu, "s_chunks", 0, most_listed_moves, 0));
    program_.scratch = std::max(program_.scratch, scratch_);
    const std::size_t first = program_.blocks.size();
    const std::vector<pugi::xml_node> tbs = children(gpu, "tb");
    std::vector<pugi::xml_node> by_id(tbs.size());
    for (const pugi::xml_node& tb : tbs) {
      pugi::xml_node& place = by_id[number(tb, "id", 0, std::ssize(tbs) - 1)];
      if (place) fail(tb, "this GPU has another <tb> with the same id");
      place = tb;
    }
    for (const pugi::xml_node& tb : by_id) read_thread_block(tb, rank, first, by_id);
  }

  std::optional<Rank> read_peer(const pugi::xml_node& tb, const char* key, Rank rank) {
    const std::int64_t peer = number(tb, key, -1, program_.ranks - 1, -1);
    if (peer < 0) return std::nullopt;
    if (peer == rank) fail(tb, fmt::format("{} names the thread block's own GPU", key));
    if (!ends_.emplace(key[0], rank, peer, number(tb, "chan", 0, 1 << 16, 0)).second) {
      fail(tb, fmt::format("another <tb> has the same {} peer and chan", key));
    }
    return static_cast<Rank>(peer);
  }

  /// `first` is the index in the program of this GPU's thread block 0.
  void read_thread_block(const pugi::xml_node& tb, Rank rank, std::size_t first,
                         const std::vector<pugi::xml_node>& by_id) {
    msccl::ThreadBlock block{
        .rank = rank,
        .id = static_cast<std::uint32_t>(program_.blocks.size() - first),
        .send = read_peer(tb, "send", rank),
        .receive = read_peer(tb, "recv", rank),
        .channel = static_cast<std::uint32_t>(number(tb, "chan", 0, 1 << 16, 0))};
    for (const pugi::xml_node& step : children(tb, "step")) {
      const auto index = std::ssize(block.steps);
      number(step, "s", index, index, index);
      msccl::Instruction& instruction = block.steps.emplace_back(read_instruction(step, block));
      const std::int64_t other = number(step, "depid", -1, std::ssize(by_id) - 1, -1);
      if (other < 0) continue;
      instruction.after = {first + other,
                           static_cast<std::size_t>(number(step, "deps", 0, 1 << 24))};
    }
    program_.blocks.push_back(std::move(block));
  }

  msccl::Instruction read_instruction(const pugi::xml_node& step, const msccl::ThreadBlock& block) {
    std::vector<std::string_view> names;
    names.reserve(msccl::kinds.size());
    for (const msccl::Kind& kind : msccl::kinds) names.push_back(kind.name);
    msccl::Instruction instruction{.kind = msccl::kinds[choice(step, "type", names)]};
    const msccl::Kind& kind = instruction.kind;
    if ((kind.sends && !block.send) || (kind.receives && !block.receive)) {
      fail(step,
           fmt::format("a step of type {} needs a peer that its <tb> does not name", kind.name));
    }
    if (!kind.reads && !kind.writes) return instruction;
    instruction.count = static_cast<std::uint32_t>(number(step, "cnt", 1, most_listed_moves, 1));
    spend(step, instruction.count);
    if (kind.reads) instruction.source = read_place(step, "srcbuf", "srcoff", instruction.count);
    if (kind.writes) instruction.target = read_place(step, "dstbuf", "dstoff", instruction.count);
    return instruction;
  }

  msccl::Place read_place(const pugi::xml_node& step, const char* buffer_key,
                          const char* offset_key, std::uint32_t count) const {
    constexpr std::array<std::string_view, 3> names = {"i", "o", "s"};
    const auto buffer = static_cast<msccl::Buffer>(choice(step, buffer_key, names));
    const std::int64_t size =
        buffer == msccl::Buffer::scratch ? scratch_ : program_.size_of(buffer);
    const std::int64_t offset = number(step, offset_key, 0, most_listed_moves);
    if (offset + count > size) {
      fail(step, fmt::format("{} and cnt reach chunk {}, but the buffer has {} chunks", offset_key,
                             offset + count - 1, size));
    }
    return {buffer, static_cast<std::uint32_t>(offset)};
  }

  void spend(const pugi::xml_node& node, std::size_t chunks) {
    moves_ += chunks;
    if (moves_ <= most_listed_moves) return;
    fail(node, fmt::format("the program moves more than {} chunks; use fewer", most_listed_moves));
  }

  const InputFile& file_;
  msccl::Program program_;
  std::uint32_t scratch_ = 0;  ///< Of the GPU being read
  std::size_t moves_ = 0;
  /// The ends of connections taken so far: direction, rank, peer and channel.
  std::set<std::tuple<char, Rank, std::int64_t, std::int64_t>> ends_;
};

}  // namespace

ScheduleFile parse_msccl(const InputFile& file, std::optional<Collective> fallback) {
  return MscclReader(file).read(fallback);
}

}  // namespace fabricsim
