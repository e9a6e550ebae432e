#include <algorithm>
#include <array>
#include <string>

#include "core/names.hpp"
#include "validate/readers/nccl_table.hpp"

namespace fabricsim {
namespace {

constexpr std::array<std::string_view, 5> unmodelled_programs = {"gather", "scatter", "hypercube",
                                                                 "alltoallv", "all_reduce_bias"};

bool any_above(const Words& values, double usual) {
  return std::ranges::any_of(values, [&](auto value) { return to_number(value) > usual; });
}

}  // namespace

std::optional<NcclTable::Banner> nccl_banner_in(const LogLine& line) {
  if (!line.has("_perf")) return std::nullopt;
  const Words words = split_words(line.text, " \t=:,;'\"`()[]<>*%#|");
  std::optional<NcclTable::Banner> banner;
  for (std::size_t at = 0; at < words.size(); ++at) {
    // A rule of dashes may touch the name, and a full stop or ".log" may follow it.
    const Words pieces = split_words(words[at].substr(words[at].rfind('/') + 1), "-.");
    for (const std::string_view piece : pieces) {
      const std::string_view program = program_in_path(piece);
      if (!find_name(program, benchmarked_collectives) &&
          !find_name(program, unmodelled_programs)) {
        continue;
      }
      if (banner && banner->program != program) return std::nullopt;
      if (banner) continue;
      const WordSpan options = WordSpan(words).subspan(at + 1);
      banner = {std::string(program),
                {.aggregated = any_above(option_values(options, {"-m", "--agg_iters"}), 1),
                 .blocking = any_above(option_values(options, {"-z", "--blocking"}), 0),
                 .graph = any_above(option_values(options, {"-G", "--cudagraph"}), 0)}};
    }
  }
  return banner;
}

}  // namespace fabricsim
