#include "core/table.hpp"

#include <algorithm>
#include <utility>

#include "core/lists.hpp"
#include "core/names.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t column_gap = 2;

/// Counts UTF-8 characters.
std::size_t shown_width(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
  for (Column& column : columns_) column.title = printable(column.title);
}

void Table::add_row(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  cells.resize(std::min(cells.size(), columns_.size()));
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> Table::column_widths() const {
  std::vector<std::size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    const std::size_t runs_on = !row.empty() && row.size() < columns_.size() ? 1 : 0;
    for (std::size_t column = 0; column + runs_on < row.size(); ++column) {
      widths[column] = std::max(widths[column], shown_width(row[column]));
    }
  }
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (widths[column] == 0 && !rows_.empty()) continue;
    widths[column] = std::max(widths[column], shown_width(columns_[column].title));
  }
  return widths;
}

std::size_t Table::width() const {
  std::size_t total = 0;
  for (const std::size_t width : column_widths()) total += width == 0 ? 0 : width + column_gap;
  return total == 0 ? 0 : total - column_gap;
}

std::string Table::text() const {
  const std::vector<std::size_t> widths = column_widths();
  const auto line = [&](const std::vector<std::string>& cells) {
    std::string out;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string& cell = cells[column];
      if (column + 1 == cells.size() && cells.size() < columns_.size()) {
        out += cell;
      } else if (widths[column] > 0) {
        const std::string padding(widths[column] - shown_width(cell), ' ');
        out += columns_[column].align == Align::right ? padding + cell : cell + padding;
        out.append(column_gap, ' ');
      }
    }
    out.erase(out.find_last_not_of(' ') + 1);
    return out + '\n';
  };

  const auto titles = mapped(columns_, &Column::title);
  const auto rules = mapped(widths, [](std::size_t width) { return std::string(width, '-'); });
  std::string out = width() == 0 ? "" : line(titles) + line(rules);
  for (const auto& row : rows_) out += line(row);
  return out;
}

std::string wrapped(std::string_view paragraph, std::size_t width, std::string_view indent) {
  const std::string text = printable(paragraph);
  std::string out;
  std::size_t used = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(' ', start), text.size());
    const std::string_view word = std::string_view(text).substr(start, end - start);
    if (start > 0 && used + 1 + shown_width(word) > width) {
      out.append("\n").append(indent);
      used = indent.size();
    } else if (start > 0) {
      out += ' ';
      ++used;
    }
    out += word;
    used += shown_width(word);
    start = end + 1;
  }
  return out + '\n';
}

}  // namespace fabricsim
