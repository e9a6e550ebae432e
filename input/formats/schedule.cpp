#include <cmath>
#include <filesystem>
#include <numeric>

#include <fmt/core.h>

#include "collectives/algorithms/arithmetic.hpp"
#include "collectives/verify/goal.hpp"
#include "collectives/verify/verify.hpp"
#include "input/formats/formats.hpp"

namespace fabricsim {
namespace {

std::int64_t read_offset(const Section& value) {
  const double offset = value.real();
  if (offset != std::trunc(offset) || std::abs(offset) > most_listed_moves) {
    value.fail(fmt::format("found {}; use a whole number such as 1 or -2", offset));
  }
  return static_cast<std::int64_t>(offset);
}

class StepReader {
 public:
  explicit StepReader(ScheduleFile& file) : file_(file), listing_(file.listing) {}

  void read(const Section& entry, std::uint32_t step) {
    entry.allow({"from", "to", "offset", "blocks", "op", "nic"});
    if (!entry["offset"]) {
      const Rank from = entry["from"].count(0, listing_.ranks - 1);
      return add(entry, step, from, entry["to"].count(0, listing_.ranks - 1), std::nullopt);
    }
    for (const std::string_view rival : {"from", "to"}) {
      entry[rival].forbid("cannot be given with offset, which makes every rank send");
    }
    if (file_.collective == Collective::alltoall) {
      entry["offset"].fail("is not for alltoall; list each message with from and to");
    }
    const std::int64_t offset = read_offset(entry["offset"]);
    for (Rank from = 0; from < listing_.ranks; ++from) {
      const std::uint32_t own_block = from * (listing_.blocks.count / listing_.ranks);
      add(entry, step, from, wrap(from + offset, listing_.ranks), own_block);
    }
  }

 private:
  /// Blocks count from `base` if that is given.
  std::vector<std::uint32_t> read_blocks(const Section& list,
                                         std::optional<std::uint32_t> base) const {
    const std::uint32_t count = listing_.blocks.count;
    std::vector<std::uint32_t> blocks(list ? 0 : count);
    std::iota(blocks.begin(), blocks.end(), 0);
    for (const Section& item : list.items()) {
      blocks.push_back(base ? wrap(*base + read_offset(item), count) : item.count(0, count - 1));
    }
    if (blocks.empty()) list.fail("is empty; list the blocks, or leave it out to send all");
    return blocks;
  }

  void add(const Section& entry, std::uint32_t step, Rank from, Rank to,
           std::optional<std::uint32_t> base) {
    if (from == to) entry.fail(fmt::format("rank {} sends to itself; remove the message", from));
    ListedMessage message{.step = step, .from = from, .to = to};
    constexpr std::array<std::string_view, 2> ops = {"add", "copy"};
    message.reduces = entry["op"] && ops[entry["op"].choice_index(ops)] == "add";
    if (entry["nic"]) message.nic = static_cast<NicIndex>(entry["nic"].count(0, 1023));
    for (const std::uint32_t block : read_blocks(entry["blocks"], base)) {
      message.moves.push_back({block, block, message.reduces});
    }
    moves_ += message.moves.size();
    if (moves_ > most_listed_moves) {
      entry.fail(
          fmt::format("the schedule moves more than {} blocks; use fewer", most_listed_moves));
    }
    listing_.messages.push_back(std::move(message));
  }

  const ScheduleFile& file_;
  Listing& listing_;
  std::size_t moves_ = 0;
};

ScheduleFile read_yaml_schedule(const Section& root) {
  root.allow({"version", "name", "collective", "ranks", "blocks", "steps"});
  if (root["version"].count(1, Section::any_count, 1) != 1) {
    root["version"].fail("this release reads version 1; update fabricsim");
  }
  ScheduleFile file{.name = root["name"].text("")};
  file.collective = static_cast<Collective>(root["collective"].choice_index(collective_names));
  if (file.collective == Collective::moe) {
    root["collective"].fail("moe has no fixed blocks; describe its traffic with workload.matrix");
  }
  const std::uint32_t ranks = root["ranks"].count(1, most_listed_ranks);
  const std::uint32_t per_buffer = root["blocks"].count(1, most_listed_blocks, ranks);
  if (splits_by_rank(file.collective) && per_buffer % ranks != 0) {
    root["blocks"].fail(
        fmt::format("{} needs a multiple of the {} ranks", name_of(file.collective), ranks));
  }
  file.listing.ranks = ranks;
  file.listing.blocks.count = per_buffer * buffers_in_play(file.collective, ranks);
  if (file.listing.blocks.count > most_listed_moves) {
    root["blocks"].fail(fmt::format(
        "all ranks together have over {} blocks; use fewer blocks or ranks", most_listed_moves));
  }

  StepReader reader(file);
  if (!root["steps"])
    root["steps"].fail("is required; give a list of steps, each a list of messages");
  std::uint32_t step = 0;
  for (const Section& messages : root["steps"].items()) {
    for (const Section& entry : messages.items()) reader.read(entry, step);
    ++step;
  }
  return file;
}

}  // namespace

ScheduleFile read_schedule_file(const Section& value, std::optional<Collective> expected) {
  const std::shared_ptr<const InputFile> input = value.file();
  const std::size_t first = input->text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  const std::filesystem::path path = input->name;
  const bool is_xml = same_name(path.extension().string(), ".xml") ||
                      (first != std::string::npos && input->text[first] == '<');
  ScheduleFile file = is_xml ? parse_msccl(*input, expected) : read_yaml_schedule(value.document());
  if (expected && file.collective != *expected) {
    value.fail(fmt::format("the schedule is for {0}, not {1}; set collective: {0}",
                           name_of(file.collective), name_of(*expected)));
  }
  if (file.name.empty()) file.name = path.stem().string();
  return file;
}

std::shared_ptr<const Schedule> verified_schedule(ScheduleFile file, const Request& request,
                                                  std::optional<std::string>& fault) {
  const Bytes block = Goal(request, file.listing.ranks, file.listing.blocks).block_size(0);
  auto schedule = make_listed_schedule(std::move(file.listing), block);
  fault = file.deadlock ? file.deadlock : find_fault(*schedule, request);
  if (fault) fault = "the schedule fails verification: " + *fault;
  return schedule;
}

}  // namespace fabricsim
