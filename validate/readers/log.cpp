#include "validate/readers/log.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {
namespace {

template <class Number>
std::optional<Number> parse_whole_word(std::string_view word) {
  Number value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

/// The length of the colour code or the "[1,0]<stdout>:" that `text` starts with, or 0.
std::size_t tag_length(std::string_view text) {
  constexpr std::size_t longest_tag = 64;
  if (text.front() != '\x1b' && text.front() != '[') return 0;
  text = text.substr(0, longest_tag);
  if (text.starts_with("\x1b[")) {
    const std::size_t end = text.find_first_not_of("0123456789;", 2);
    return end == text.npos ? 0 : end + 1;
  }
  const std::size_t end = text.find("]<stdout>:");
  return end != text.npos && text.find_first_of("] ") == end ? end + 10 : 0;
}

std::string without_tags(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const std::size_t tag = tag_length(text);
    if (tag == 0) clean += text.front();
    text.remove_prefix(std::max<std::size_t>(tag, 1));
  }
  return clean;
}

bool is_srun_label(std::string_view word) {
  return word.ends_with(':') && to_whole_number(word.substr(0, word.size() - 1));
}

bool is_plausible(const Sample& sample) {
  return sample.size >= 0_B && sample.size <= 1024 * 1024_GiB && sample.time >= 1_ns / 10 &&
         sample.time <= 86400_s;
}

}  // namespace

Words split_words(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t start = 0; (start = text.find_first_not_of(separators, start)) != text.npos;) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    words.push_back(text.substr(start, end - start));
    start = end;
  }
  return words;
}

std::optional<double> to_number(std::string_view word) {
  const std::optional<double> value = parse_whole_word<double>(word);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::uint64_t> to_whole_number(std::string_view word) {
  return parse_whole_word<std::uint64_t>(word);
}

Words option_values(WordSpan words, const Words& flags) {
  Words values;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto flag =
        std::ranges::find_if(flags, [&](auto of) { return words[at].starts_with(of); });
    if (flag == flags.end()) continue;
    const bool apart = words[at] == *flag && at + 1 < words.size();
    values.push_back(apart ? words[at + 1] : words[at].substr(flag->size()));
  }
  return values;
}

std::optional<std::size_t> LogLine::find(std::string_view word) const {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) return std::nullopt;
  return found - words.begin();
}

std::string_view LogLine::after(std::string_view word) const {
  const std::size_t at = find(word).value_or(words.size()) + 1;
  return at < words.size() ? words[at] : std::string_view();
}

std::optional<double> LogLine::number_at(std::size_t index) const {
  return index < words.size() ? to_number(words[index]) : std::nullopt;
}

Log::Log(std::string_view text, std::string file, std::string_view tool, const LogHints& hints,
         Measurements& found)
    : text_(text), rest_(text), file_(std::move(file)), tool_(tool), hints_(hints), found_(found) {}

bool Log::next() {
  while (!rest_.empty()) {
    const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
    line_.text = without_tags(rest_.substr(0, end));
    rest_.remove_prefix(end);
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
    ++line_.number;
    line_.words = split_words(line_.text);
    if (!line_.words.empty() && is_srun_label(line_.words.front())) {
      line_.words.erase(line_.words.begin());
    }
    if (!line_.words.empty()) return true;
  }
  return false;
}

void Log::add(Measurement table) {
  const std::size_t dropped = std::erase_if(table.samples, std::not_fn(is_plausible));
  if (dropped > 0) {
    table.warnings.push_back(warning(
        "left-out", 0, std::to_string(dropped) + " rows left out: no link gives such times"));
  }
  if (table.samples.empty()) {
    std::ranges::copy_if(table.warnings, std::back_inserter(found_.warnings),
                         [](const Warning& found) { return found.code == "left-out"; });
    return;
  }
  const auto overrule = [&](bool differs, const std::string& flag, const std::string& own) {
    if (!differs) return;
    table.warnings.push_back(warning(
        "ignored-flag", 0, flag + " contradicts the log, whose own figure was used: " + own));
  };
  const bool collective = table.timed == Timed::collective;
  overrule(hints_.nodes > 0 && hints_.nodes != table.hosts, "--nodes", std::to_string(table.hosts));
  overrule(collective && hints_.gpus_per_node > 0 && hints_.gpus_per_node != table.gpus_per_host,
           "--gpus-per-node", std::to_string(table.gpus_per_host));
  overrule(collective && hints_.collective && hints_.collective != table.collective, "--collective",
           std::string(table.subject()));
  table.file = file_;
  table.tool = tool_;
  found_.tables.push_back(std::move(table));
}

void Log::add_pair(Timed timed, bool across_nodes, std::vector<Sample> samples, Warnings warnings) {
  // What is left of a row that another program cut looks like no row, but leaves a gap.
  for (std::size_t at = 3; at < samples.size(); ++at) {
    const Bytes first = samples[at - 3].size;
    if (samples[at - 2].size == 2 * first && samples[at - 1].size == 8 * first &&
        samples[at].size == 16 * first) {
      warnings.push_back(warning("left-out", 0, "no usable row for " + to_text(4 * first)));
    }
  }
  add({.timed = timed,
       .hosts = across_nodes ? 2U : 1U,
       .gpus_per_host = across_nodes ? 1U : 2U,
       .samples = std::move(samples),
       .warnings = std::move(warnings)});
}

std::string Log::place(std::size_t line) const {
  return line == 0 ? file_ + ": " : file_ + ":" + std::to_string(line) + ": ";
}

Warning Log::warning(std::string code, std::size_t line, const std::string& problem) const {
  return {std::move(code), place(line) + problem};
}

void Log::leave_out(std::size_t line, const std::string& problem) {
  found_.warnings.push_back(warning("left-out", line, problem));
}

void Log::fail(std::size_t line, const std::string& problem) const {
  throw InputError(place(line) + problem);
}

}  // namespace fabricsim
