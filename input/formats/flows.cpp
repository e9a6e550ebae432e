#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/parse.hpp"
#include "core/text.hpp"
#include "fabrics/spec.hpp"
#include "input/formats/delimited.hpp"
#include "input/formats/formats.hpp"
#include "sim/workload.hpp"

namespace fabricsim {
namespace {

enum class FlowColumn : std::uint8_t { src, dst, bytes, start_us, priority, other };
constexpr std::array<std::string_view, 5> flow_columns{"src", "dst", "bytes", "start_us",
                                                       "priority"};
constexpr std::size_t most_listed_flows = 1'000'000;
constexpr const char* usual_header = "start the file with the line src,dst,bytes,start_us";

std::vector<FlowColumn> read_flow_header(const CsvRow& row) {
  std::vector<FlowColumn> columns;
  for (const std::string& cell : row.cells) {
    const auto column =
        static_cast<FlowColumn>(find_name(cell, flow_columns).value_or(flow_columns.size()));
    if (column != FlowColumn::other && std::ranges::count(columns, column) > 0) {
      throw InputError("there are two columns named " + in_quotes(cell));
    }
    columns.push_back(column);
  }
  for (const FlowColumn needed : {FlowColumn::src, FlowColumn::dst, FlowColumn::bytes}) {
    if (std::ranges::count(columns, needed) > 0) continue;
    throw InputError(
        fmt::format("there is no column {}", flow_columns[static_cast<std::size_t>(needed)]),
        usual_header);
  }
  return columns;
}

std::uint32_t count_up_to(const std::string& text, std::uint32_t most) {
  const std::uint64_t count = parse_count(text);
  if (count > most) throw InputError(fmt::format("{} is over {}", in_quotes(text), grouped(most)));
  return static_cast<std::uint32_t>(count);
}

void read_flow_cell(FlowColumn column, const std::string& number, ListedFlow& flow) {
  switch (column) {
    case FlowColumn::src:
    case FlowColumn::dst:
      (column == FlowColumn::src ? flow.source : flow.destination) =
          JobRank(count_up_to(number, most_gpus));
      return;
    case FlowColumn::bytes:
      flow.size = parse_bytes(number);
      if (flow.size > 1024 * 1024_GiB) throw InputError(in_quotes(number) + " is over 1 PiB");
      if (!is_letter(number.back()) && flow.size.count() != std::floor(flow.size.count())) {
        throw InputError(in_quotes(number) + " is not a whole number of bytes",
                         "give it a unit, as in 1.5MiB");
      }
      return;
    case FlowColumn::start_us:
      flow.start = is_letter(number.back()) ? parse_duration(number) : parse_real(number) * 1_us;
      if (flow.start < Duration()) throw InputError(in_quotes(number) + " is before the start");
      return;
    default:
      flow.priority = static_cast<std::uint8_t>(count_up_to(number, highest_priority));
  }
}

/// pandas's index has no name. Other figures may be a misnamed start.
bool may_hold_figures(const std::string& column) {
  const std::string name = lower_case(column);
  return name.empty() || name == "id" || name.ends_with("_id") || name.ends_with(" id");
}

/// Whether a row that starts with # may be a flow, whose first cell is a label or a spreadsheet's
/// #N/A. A number behind the # is a flow that was commented out.
bool may_be_flow(const std::vector<FlowColumn>& columns, const CsvRow& row) {
  if (columns.empty() || row.cells.size() < columns.size()) return false;
  if (columns[0] != FlowColumn::other && row.cells[0] != "#DIV/0!" && has_digit(row.cells[0]))
    return false;
  for (std::size_t at = 1; at < columns.size(); ++at) {
    if (columns[at] <= FlowColumn::bytes && !has_digit(row.cells[at])) return false;
  }
  return true;
}

ListedFlow read_flow_row(const DelimitedText& table, const CsvRow& header,
                         const std::vector<FlowColumn>& columns, const CsvRow& row) {
  const auto is_filled = [](const std::string& cell) { return !cell.empty(); };
  if (row.cells.size() < columns.size() ||
      std::ranges::any_of(std::span(row.cells).subspan(columns.size()), is_filled)) {
    throw InputError(fmt::format("the row has {} cells, but the first line names {} columns",
                                 row.cells.size(), columns.size()));
  }
  ListedFlow flow{.line = row.line};
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const std::string& cell = row.cells[at];
    if (columns[at] == FlowColumn::other) {
      if (may_hold_figures(header.cells[at]) || cell.empty() ||
          !(is_digit(cell[0]) || cell[0] == '.'))
        continue;
      throw InputError(fmt::format("the column {} holds figures that would be ignored",
                                   in_quotes(header.cells[at])),
                       "remove it, or name it " + list_names(flow_columns));
    }
    if (cell.empty() && columns[at] > FlowColumn::bytes) continue;
    try {
      if (cell.empty()) throw InputError("the cell is empty");
      read_flow_cell(columns[at], table.plain_number(cell), flow);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", flow_columns[static_cast<std::size_t>(columns[at])],
                                   error.message()));
    }
  }
  return flow;
}

}  // namespace

FlowsSpec parse_flows(std::string_view csv, const std::string& name) {
  FlowsSpec spec{name};
  std::string place;
  try {
    const DelimitedText table =
        split_delimited(csv, most_listed_flows + 2,
                        fmt::format("there are over {} flows", grouped(most_listed_flows)));
    const CsvRow* header = nullptr;
    std::vector<FlowColumn> columns;
    for (const CsvRow& row : table.rows) {
      if (std::ranges::all_of(row.cells, &std::string::empty)) continue;
      place = fmt::format(":{}", row.line);
      if (row.cells[0].starts_with('#')) {
        if (!may_be_flow(columns, row)) continue;
        throw InputError(
            in_quotes(row.cells[0]) + " starts with #, so the row may be a flow or a comment",
            "change that cell, or delete the row");
      }
      if (header == nullptr) {
        header = &row;
        columns = read_flow_header(row);
      } else {
        spec.flows.push_back(read_flow_row(table, *header, columns, row));
      }
    }
  } catch (const InputError& error) {
    throw InputError(name + place + (error.field().empty() ? ": " : ":") + error.what());
  }
  if (spec.flows.empty()) throw InputError(name + ": there are no flows", "add a row for each");
  return spec;
}

}  // namespace fabricsim
