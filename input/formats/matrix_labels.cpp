#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <map>
#include <numeric>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "input/formats/matrix_parts.hpp"

namespace fabricsim {
namespace {

using Labels = std::vector<std::string>;
using LabelKey = std::vector<std::uint64_t>;

const char* const label_by_rank = "label the rows and the columns with their ranks, from 0";

/// A label's runs of letters, in lower case, and its runs of digits.
struct LabelParts {
  std::vector<std::string> words = {""};  ///< The letters before each number, and after the last
  LabelKey numbers;

  auto operator<=>(const LabelParts&) const = default;
};

LabelParts parts_of_label(std::string_view label) {
  if (label.ends_with(".0") && label.find_first_not_of("0123456789") == label.size() - 2) {
    label.remove_suffix(2);  // A rank that pandas held as a float
  }
  LabelParts parts;
  bool in_number = false;
  for (const char letter : lower_case(label)) {
    if (is_digit(letter) && !in_number) {
      parts.numbers.push_back(0);
      parts.words.emplace_back();
    }
    in_number = is_digit(letter);
    if (in_number) parts.numbers.back() = parts.numbers.back() * 10 + (letter - '0');
    if (is_letter(letter) || (letter & 0x80) != 0) parts.words.back() += letter;
  }
  return parts;
}

bool is_host_word(const std::string& word) {
  return contains(word, "node", "host", "nid", "server");
}

/// A rank if the label states one, and else its numbers with a GPU's last, so that "gpu1@node0"
/// sorts as "node0/gpu1" does.
LabelKey key_of_label(const LabelParts& parts) {
  LabelKey key;
  LabelKey devices;
  for (std::size_t at = 0; at < parts.numbers.size(); ++at) {
    const std::string& word = parts.words[at];
    if (word.ends_with("rank") && !word.ends_with("localrank")) return {parts.numbers[at]};
    // "gpu01:3" starts with a host.
    const bool leads = at + 1 < parts.numbers.size() && parts.words[at + 1].empty();
    const bool device = !leads && contains(word, "gpu", "dev", "cuda", "rank");
    (device ? devices : key).push_back(parts.numbers[at]);
  }
  key.insert(key.end(), devices.begin(), devices.end());
  return key;
}

/// The labels of one side.
struct LabelSide {
  std::vector<LabelParts> parts;
  std::vector<LabelKey> keys;

  explicit LabelSide(const Labels& labels) {
    constexpr std::array<std::string_view, 4> sums = {"total", "grand total", "sum", "all"};
    std::set<LabelParts> seen;
    for (const std::string& label : labels) {
      if (find_name(label, sums)) throw matrix_totals(label);
      parts.push_back(parts_of_label(label));
      keys.push_back(key_of_label(parts.back()));
      if (!seen.insert(parts.back()).second) {
        throw matrix_question(
            fmt::format("the label {} appears twice: which rank is each?", in_quotes(label)),
            label_by_rank);
      }
    }
  }

  /// Whether the labels differ in nothing but their numbers, or each states its rank.
  [[nodiscard]] bool is_numbered() const {
    const auto states_rank = [](const LabelParts& label) {
      return std::count(label.words.begin(), label.words.end() - 1, "rank") > 0;
    };
    const auto like_first = [&](const LabelParts& label) {
      return label.words == parts.front().words && !label.numbers.empty();
    };
    return (std::ranges::all_of(parts, like_first) || std::ranges::all_of(parts, states_rank)) &&
           std::set(keys.begin(), keys.end()).size() == keys.size();
  }

  /// Hosts are numbered by whoever named them, and need not follow on.
  [[nodiscard]] bool numbers_hosts() const {
    return !parts.empty() && is_host_word(parts.front().words.front());
  }
};

/// Names say nothing of ranks, so the file's order stands, unless they cast doubt on it.
void check_order_of_names(const Labels& labels, const LabelSide& side, const LabelSide& other) {
  std::map<Labels, std::size_t> last_alike;
  std::map<LabelParts, std::size_t> opposite;
  for (const LabelParts& label : other.parts) opposite.emplace(label, opposite.size());
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const LabelParts& label = side.parts[at];
    if (const auto same = opposite.find(label); same != opposite.end() && same->second != at) {
      throw matrix_question(
          "the rows and the columns differ in order, and their labels give no ranks: which is the "
          "ranks' order?",
          std::string("list both in the same order, or ") + label_by_rank);
    }
    const auto [last, is_first] = last_alike.try_emplace(label.words, at);
    if (!is_first && side.keys[at] < side.keys[last->second]) {
      throw matrix_question(fmt::format("{} comes before {}: is that the order of the ranks?",
                                        in_quotes(labels[last->second]), in_quotes(labels[at])),
                            label_by_rank);
    }
    last->second = at;
  }
}

/// Where one number counts the ranks, none may be skipped.
void check_no_gap(const std::set<LabelKey>& keys) {
  const LabelKey& first = *keys.begin();
  const LabelKey& last = *keys.rbegin();
  if (first.size() != last.size() || !std::equal(first.begin(), first.end() - 1, last.begin()))
    return;
  std::uint64_t expected = first.back();
  for (const LabelKey& key : keys) {
    if (key.back() != expected) {
      throw matrix_question(
          fmt::format("no label has the number {}: is that rank idle, or not in the group?",
                      expected),
          "add its row and column, or number the group's ranks from 0");
    }
    ++expected;
  }
}

LabelledRanks ranks_by_number(const LabelSide& rows, const LabelSide& columns) {
  const std::set<LabelKey> senders(rows.keys.begin(), rows.keys.end());
  const std::set<LabelKey> receivers(columns.keys.begin(), columns.keys.end());
  std::set<LabelKey> keys = senders;
  keys.insert(receivers.begin(), receivers.end());
  if (!rows.numbers_hosts()) check_no_gap(keys);
  // A pivot table leaves out a rank that only sends or only receives, but these may be a slip.
  if (keys.size() > senders.size() && keys.size() > receivers.size() &&
      senders.size() == receivers.size()) {
    throw matrix_question(
        "the rows and the columns are numbered differently: are they the same ranks?",
        "number both alike, with a row and a column for every rank");
  }
  LabelledRanks ranks{keys.size()};
  std::map<LabelKey, std::size_t> rank_of;
  for (const LabelKey& key : keys) rank_of.emplace(key, rank_of.size());
  for (const LabelKey& key : rows.keys) ranks.rows.push_back(rank_of[key]);
  for (const LabelKey& key : columns.keys) ranks.columns.push_back(rank_of[key]);
  return ranks;
}

/// Which of the label's numbers is a GPU's within its host.
std::optional<std::size_t> gpu_in_label(const LabelParts& label, bool divided) {
  const auto is_gpu = [&](std::size_t at) {
    const std::string& word = label.words[at];
    return word == "g" || word.ends_with("pu") || word.ends_with("localrank") ||
           (contains(word, "dev", "cuda") && !is_host_word(word));
  };
  if (label.numbers.empty()) return std::nullopt;
  const std::size_t last = label.numbers.size() - 1;
  for (std::size_t at = 1; at <= last; ++at) {
    if (is_gpu(at)) return at;
  }
  if (divided && label.words[last].empty()) return last;
  if (is_gpu(0)) return 0;
  return divided && !is_host_word(label.words[last]) ? std::optional(last) : std::nullopt;
}

/// A label less its GPU's number and its rank, if what remains may be a host.
std::optional<LabelParts> host_of_label(const std::string& label) {
  constexpr std::array<std::string_view, 10> others = {"stage", "group", "expert", "numa", "socket",
                                                       "tp",    "dp",    "pp",     "ep",   "cp"};
  LabelParts host = parts_of_label(label);
  if (find_name(host.words[0], others)) return std::nullopt;
  const auto gpu = gpu_in_label(host, contains(label, '/', ':'));
  bool ranked = false;
  for (std::size_t at = 0; at < host.numbers.size(); ++at) {
    ranked = ranked || host.words[at].ends_with("rank");
    // What follows a host and its GPU, such as a NIC, is no part of the host.
    const bool trails = gpu && *gpu > 0 && at > *gpu && !ranked;
    if (at == gpu || trails || host.words[at].ends_with("rank")) host.numbers[at] = 0;
  }
  // In "node0_1" the last number may be a GPU's or part of the host's.
  const bool whole = host.numbers.size() < 2 || is_host_word(host.words.end()[-2]);
  const bool named = std::ranges::any_of(host.words, is_host_word) && (ranked || whole);
  return gpu || named || (ranked && contains(label, '@')) ? std::optional(host) : std::nullopt;
}

}  // namespace

InputError matrix_question(const std::string& question, std::string advice) {
  advice[0] = static_cast<char>(std::toupper(advice[0]));
  return InputError(question + " " + advice);
}

InputError matrix_totals(const std::string& label) {
  return InputError("the row or column " + in_quotes(label) + " holds totals", "remove it");
}

LabelledRanks ranks_of_labels(const MatrixSheet& sheet) {
  const Labels& rows = sheet.row_labels;
  const Labels& columns = sheet.column_labels;
  const LabelSide senders(rows);
  const LabelSide receivers(columns);
  if (!rows.empty() && !columns.empty()) {
    if (senders.is_numbered() && receivers.is_numbered() &&
        senders.keys.front().size() == receivers.keys.front().size()) {
      return ranks_by_number(senders, receivers);
    }
    if (rows.size() != columns.size()) {
      throw InputError(fmt::format("found {} rows of {} sizes, and their labels give no ranks",
                                   rows.size(), columns.size()),
                       "the matrix must be square");
    }
  }
  check_order_of_names(rows, senders, receivers);
  check_order_of_names(columns, receivers, senders);
  const LabelSide& only = rows.empty() ? receivers : senders;
  if (rows.empty() != columns.empty() && only.is_numbered() && !only.numbers_hosts()) {
    check_no_gap({only.keys.begin(), only.keys.end()});
  }
  std::vector<std::size_t> in_order(sheet.columns);
  std::iota(in_order.begin(), in_order.end(), 0);
  return {sheet.columns, in_order, in_order};
}

bool is_one_of_a_series(const std::string& label, const Labels& labels) {
  const Labels words = parts_of_label(label).words;
  return std::ranges::any_of(labels, [&](const std::string& other) {
    return other != label && parts_of_label(other).words == words;
  });
}

std::vector<std::uint32_t> nodes_of_labels(const Labels& by_rank) {
  std::map<LabelParts, std::uint32_t> hosts;
  std::vector<std::uint32_t> nodes;
  bool named = false;
  for (const std::string& label : by_rank) {
    const std::optional<LabelParts> host = host_of_label(label);
    if (!host) return {};
    named = named || std::ranges::any_of(host->words, is_host_word);
    nodes.push_back(hosts.try_emplace(*host, hosts.size()).first->second);
  }
  // What all labels share, as in "cuda:0" and "cuda:1", need not be a host.
  if (hosts.size() == 1 && !named) nodes.clear();
  return nodes;
}

}  // namespace fabricsim
