#include "input/formats/formats.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

std::vector<double> matrix_cells(const std::string& csv) {
  std::vector<double> cells;
  for (const Bytes cell : parse_matrix(csv, "m.csv").cells) cells.push_back(cell.count());
  return cells;
}

TEST_CASE("a matrix reads the same however a spreadsheet saved it") {
  const std::string csv = GENERATE(
      "0,1048576\n2.5,0\n", "0,1048576\n2.5,0",
      "\xEF\xBB\xBF"
      "0,1048576\r\n2.5,0\r\n",
      "0,1048576\r2.5,0\r", ",1048576\n2.5,\n", " 0 , 1MiB \n\n 2.5 B , 0 \n\n",
      "\"0\",\"1,048,576\"\n\"2.5\",\"0\"\n", "0,1.048576E+06\n2.5,0\n", "0;1048576\n2,5;0\n",
      "0;1.048.576\n2,5;0\n", "0;1\u00a0048\u00a0576\n2,5;0\n", "0\t1048576\n2.5\t0\n",
      "sep=;\r\n0;1048576\r\n2,5;0\r\n", "0,1048576,,\n2.5,0,,\n,,,\n,,,\n",
      "gpu0,gpu1\n0,1048576\n2.5,0\n", "a,0,1048576\nb,2.5,0\n", "0,1\n0,1048576\n2.5,0\n",
      ",0,1\n0,0,1048576\n1,2.5,0\n", "Traffic, in bytes;;\n;;\n;a;b\na;0;1048576\nb;2,5;0\n",
      "# run 3\n0,1048576\n2.5,0\n", "src,1,2\n1,,1048576\n2,2.5,\n",
      "\"from, \"\"to\"\"\",\"GPU\n0\",GPU 1\nGPU 0,0,1048576\nGPU 1,2.5,0\n");
  CAPTURE(csv);
  CHECK(matrix_cells(csv) == std::vector<double>{0, 1048576, 2.5, 0});
}

TEST_CASE("a last rank that sends nothing keeps its empty row") {
  CHECK(matrix_cells("0,7\n,\n") == std::vector<double>{0, 7, 0, 0});
}

TEST_CASE("a faulty or ambiguous matrix is refused with the cause") {
  const auto [csv, problem] = GENERATE(table<std::string, std::string>({
      {"", "the file is empty"},
      {"5,6,7\n8,9,10\n", "2 rows of 3 sizes"},
      {"5,6\n7\n", "m.csv:2: found 1 sizes"},
      {"0,5\n-1,0\n", "m.csv:2: column 1"},
      {"0,#REF!\n1,0\n", "m.csv:1: column 2"},
      {",a,Total\na,0,0\nTotal,0,0\n", "holds totals"},
      {"0,nan\n1,0\n", "column 2"},
      {"0;1.024\n1;0\n", "could be read two ways"},
      {"0,\"1,5\"\n1,0\n", "column 2"},
      {"0,\"1\n", "never closed"},
      {",a,b\nb,0,5\na,7,0\n", "in the same order"},
      {std::string("\xFF\xFE"
                   "0\0",
                   4),
       "UTF-8"},
      {std::string(5000, ','), "at most 4096 ranks"},
  }));
  CHECK_THROWS_WITH(matrix_cells(csv), mentions(problem));
}

}  // namespace
}  // namespace fabricsim
