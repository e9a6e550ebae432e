#include <cmath>

#include "validate/readers/readers.hpp"

namespace fabricsim {
namespace {

/// "512", "1.5k" or "8m", in powers of two.
std::optional<Bytes> fabtests_size(std::string_view word) {
  const std::size_t power = std::string_view("kmg").find(word.back()) + 1;
  const std::optional<double> count = to_number(word.substr(0, word.size() - (power > 0 ? 1 : 0)));
  if (!count) return std::nullopt;
  return Bytes(*count * std::pow(1024, power));
}

}  // namespace

void read_fabtests(Log& log) {
  const LogLine& line = log.line();
  // libfabric's ping-pong tests print the same table, with half a round trip for each transfer.
  bool ping_pong = contains(log.text(), "pingpong") || contains(log.file(), "pingpong");
  std::size_t columns = 0;
  std::size_t size_column = 0;
  std::size_t time_column = 0;
  std::vector<Sample> samples;
  while (log.next()) {
    if (const std::optional<std::size_t> at = line.find("usec/xfer")) {
      columns = line.words.size();
      size_column = line.find("bytes").value_or(0);
      time_column = *at;
      ping_pong = ping_pong || line.find("#ack");
    } else if (line.words.size() == columns) {
      const std::optional<Bytes> size = fabtests_size(line.words[size_column]);
      const std::optional<double> time = line.number_at(time_column);
      if (size && time) samples.push_back({*size, *time * 1_us});
    }
  }
  log.add_pair(ping_pong ? Timed::message : Timed::stream, true, std::move(samples));
}

}  // namespace fabricsim
