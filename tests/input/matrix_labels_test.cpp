#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/random.hpp"
#include "input/formats/formats.hpp"
#include "tests/study/workload_runs.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

std::vector<double> sizes_in(const std::string& csv) {
  std::vector<double> sizes;
  for (const Bytes cell : parse_matrix(csv, "m.csv").cells) sizes.push_back(cell.count());
  return sizes;
}

std::vector<double> sizes_in_fault(const std::string& name) {
  return sizes_in(read_file(source_path("tests/faults/" + name), 1_MiB));
}

std::vector<std::uint32_t> shuffled_ranks(std::uint32_t count, Random& random) {
  std::vector<std::uint32_t> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  for (std::uint32_t at = 1; at < count; ++at) std::swap(ranks[at], ranks[random.below(at + 1)]);
  return ranks;
}

TEST_CASE("a matrix sorted as text keeps its traffic inside two nodes of eight") {
  std::vector<double> expected;
  for (int from = 0; from < 16; ++from) {
    for (int to = 0; to < 16; ++to) expected.push_back(from != to && from / 8 == to / 8 ? 1e8 : 0);
  }
  CHECK(sizes_in_fault("matrix-in-order.csv") == expected);
  CHECK(sizes_in_fault("matrix-sorted-as-text.csv") == expected);
}

TEST_CASE("labels say which rank a row or a column is, in any order") {
  using Label = std::string (*)(std::uint32_t);
  const std::vector<Label> styles = {
      [](std::uint32_t r) { return std::to_string(r); },
      [](std::uint32_t r) { return std::to_string(r + 1); },
      [](std::uint32_t r) { return std::to_string(r) + ".0"; },
      [](std::uint32_t r) { return "GPU " + std::to_string(r); },
      [](std::uint32_t r) { return "h100-r" + std::to_string(r + 64); },
      [](std::uint32_t r) { return "node" + std::to_string(r * r + 7); },
      [](std::uint32_t r) { return "n" + std::to_string(r / 4 + 9) + ":" + std::to_string(r % 4); },
      [](std::uint32_t r) {
        return "gpu" + std::to_string(r % 4) + "@node" + std::to_string(r / 4);
      },
      [](std::uint32_t r) {
        return "rank " + std::to_string(r) + (r < 6 ? " (beta)" : " (alpha)");
      },
  };
  constexpr std::uint32_t ranks = 12;
  const auto sent = [](std::uint32_t from, std::uint32_t to) {
    return from == to ? 0 : 100 * from + to;
  };
  std::vector<double> expected;
  for (std::uint32_t cell = 0; cell < ranks * ranks; ++cell)
    expected.push_back(sent(cell / ranks, cell % ranks));

  Random random(1);
  for (const Label label : styles) {
    for (const std::string corner : {"", "src", "dst\\src"}) {
      const std::vector<std::uint32_t> columns = shuffled_ranks(ranks, random);
      std::string csv = corner;
      for (const std::uint32_t column : columns) csv += "," + label(column);
      for (const std::uint32_t row : shuffled_ranks(ranks, random)) {
        csv += "\n" + label(row);
        for (const std::uint32_t column : columns) {
          csv += "," + std::to_string(corner.size() > 3 ? sent(column, row) : sent(row, column));
        }
      }
      INFO(csv);
      CHECK(sizes_in(csv) == expected);
    }
  }
}

TEST_CASE("a pivot table may leave out a rank that only sends or only receives") {
  const std::vector<double> expected = {0, 5, 6, 0, 0, 0, 7, 8, 0};
  CHECK(sizes_in("src,0,1,2\n2,7,8,\n0,,5,6\n") == expected);
  CHECK(sizes_in(",r0,r1,r2\nr0,,5,6\nr2,7,8,\n") == expected);
}

TEST_CASE("a unit in the corner, a title or the labels applies to the cells") {
  constexpr double mib = 1024 * 1024;
  CHECK(sizes_in_fault("matrix-unit-in-corner.csv") ==
        std::vector<double>{0, 64 * mib, 64 * mib, 0});
  const std::string csv = GENERATE(
      "src\\dst (MiB),0,1\n0,0,2\n1,3,0\n", "size_mib,r1,r0\nr0,2,0\nr1,0,3\n",
      "Bytes sent in mebibytes,a,b\na,0,2\nb,3,0\n", ",r0 [MiB],r1 [KiB]\nr0,0,2048\nr1,3,0\n",
      "src,0,1\n,MiB,KiB\n0,0,2048\n1,3,0\n", "r0_MiB,r1_MiB\n0,2\n3,0\n",
      "r0 (KiB),0,2048\nr1 (MiB),3,0\n", "# MiB\n0 2\n3 0\n",
      "Traffic in MiB,,\n,a,b\na,0,2\nb,3,0\n", ",a,b\na,0,2\nb,3,0\nAll sizes are in MiB,,\n",
      "MiB,a,b\na,0,2\nb,3072KiB,0\n", "GB200 run on 80 GB cards\n0,2MiB\n3MiB,0\n",
      "GB200 run on 80 GB cards\n0,2097152\n3145728,0\n");
  CAPTURE(csv);
  CHECK(sizes_in(csv) == std::vector<double>{0, 2 * mib, 3 * mib, 0});
  CHECK(sizes_in("MB,a,b\na,0,2\nb,3,0\n") == std::vector<double>{0, 2e6, 3e6, 0});
}

TEST_CASE("a marked diagonal and columns set apart by spaces are read") {
  const std::string csv = GENERATE(
      "-,20\n30,-\n", "X,20\n30,X\n", "\u2013,20\n30,\u2013\n", ",a,b\na,N/A,20\nb,30,N/A\n",
      "nan 20\n30 nan\n", ",1,0\n0,20,-\n1,-,30\n",
      "0.000000000000000000e+00 2.000000000000000000e+01\n3.000000000000000000e+01 0.0e+00\n",
      "# saved by numpy, run 3\n   0.000  20.000 \n  30.000   0.000 \n# end\n", "0 20 B\n30 B 0\n",
      "# r0 r1\n0 20\n30 0\n", "    1   0\n0  20   0\n1   0  30\n", "   r1 r0\nr0 20 0\nr1 0 30\n",
      ",from 0,from 1\nto 0,0,30\nto 1,20,0\n", ",a,b\n,,\na,0,20\n,,\nb,30,0\n");
  CAPTURE(csv);
  CHECK(sizes_in(csv) == std::vector<double>{0, 20, 30, 0});
}

TEST_CASE("a note gives the direction, or gets a question that another note settles") {
  const std::string table = "\n0,20\n30,0\n";
  const std::vector<double> as_written = {0, 20, 30, 0};
  for (const std::string note :
       {"# rows are receivers", "# rows: dst; columns: src", "# rows: to, columns: from",
        "Bytes received by row from column", "# columns send to rows",
        "# receivers in rows, senders in columns", "# one column per sender",
        "# bytes sent to row from column", "# m[i][j] = bytes sent from j to i",
        "# row i, column j is what j sends to i"}) {
    CAPTURE(note);
    CHECK(sizes_in(note + table) == std::vector<double>{0, 30, 20, 0});
  }
  for (const std::string note :
       {"# rows are senders", "# bytes sent: rows = src, cols = dst", "# from row to column",
        "# Row r, column c is what rank r sends to rank c", "# all-to-all exported from nsys",
        "# rank-to-rank send sizes", "# rows 0 to 1",
        "# Each row is what one rank sends to each rank",
        "# target: a million-token batch at 50% load", "# source to destination",
        "# each row has the bytes sent by one rank", "% saved by Octave"}) {
    CAPTURE(note);
    CHECK(sizes_in(note + table) == as_written);
  }
  for (const std::string note :
       {"# bytes received", "# transposed", "# columns -> rows", "# incoming bytes",
        "# m[dst][src]", "# rows are not senders but receivers", "# rows are not senders",
        "# columns/rows = src/dst", "# columns hold the bytes sent", "# rows: sent to"}) {
    CAPTURE(note);
    CHECK_THROWS_WITH(sizes_in(note + table), mentions("are the rows the receivers?"));
    CHECK(sizes_in("# rows are senders\n" + (note + table)) == as_written);
  }
}

TEST_CASE("the corner, the labels or the names of pandas' axes give the direction") {
  const std::string csv =
      GENERATE("target\\source,0,1\n0,0,30\n1,20,0\n", "bytes sent dst/src,0,1\n0,0,30\n1,20,0\n",
               "src/dst (bytes sent),0,1\n0,0,20\n1,30,0\n", ",tx0,tx1\nrx0,0,30\nrx1,20,0\n",
               ",rx0,rx1\nrx0,0,20\nrx1,30,0\n", "sent to 0,sent to 1\n0,20\n30,0\n",
               "dst  0  1\nsrc\n0  0  20\n1  30  0\n", "src  0  1\ndst\n0  0  30\n1  20  0\n",
               "src,a,b\ndst,,\na,0,30\nb,20,0\n", "   0  1\nsrc\n0  0  20\n1  30  0\n",
               "dst  r0  r1\nrank\nr0  0  20\nr1  30  0\n");
  CAPTURE(csv);
  CHECK(sizes_in(csv) == std::vector<double>{0, 20, 30, 0});
}

TEST_CASE("fractions with a unit, and ranks that only look like totals, are read") {
  CHECK(sizes_in("# in bytes\n0,0.25\n0.5,0\n") == std::vector<double>{0, 0.25, 0.5, 0});
  CHECK(sizes_in("a,b,c\n0,1,1\n1,0,1\n1,1,0\n").size() == 9);
  CHECK(sizes_in("r0,r1,r2\n1,1,2\n1,1,2\n2,2,4\n").size() == 9);
}

std::string matrix_headed(const std::string& header) {
  return header + "\n0,9,9,9\n9,0,9,9\n9,9,0,9\n9,9,9,0\n";
}

TEST_CASE("labels that name hosts give each rank its node") {
  using Nodes = std::vector<std::uint32_t>;
  const auto [header, nodes] = GENERATE(table<std::string, Nodes>({
      {"node0/gpu0,node0/gpu1,node1/gpu0,node1/gpu1", {0, 0, 1, 1}},
      {"gpu0@n7,gpu1@n7,gpu2@n7,gpu0@n9", {0, 0, 0, 1}},
      {"alpha:0,alpha:1,beta:0,beta:1", {0, 0, 1, 1}},
      {"gpu01:0,gpu01:1,gpu02:0,gpu02:1", {0, 0, 1, 1}},
      {"n0/gpu0/nic0,n0/gpu1/nic1,n1/gpu0/nic0,n1/gpu1/nic1", {0, 0, 1, 1}},
      {"n0g0,n0g1,n1g0,n1g1", {0, 0, 1, 1}},
      {"rank0 (node0),rank1 (node1),rank2 (node0),rank3 (node1)", {0, 1, 0, 1}},
      {"rank0@alpha,rank1@alpha,rank2@beta,rank3@beta", {0, 0, 1, 1}},
      {"node1,node2,node3,node5", {0, 1, 2, 3}},
      {"cuda:0,cuda:1,cuda:2,cuda:3", {}},
      {"h100-r0,h100-r1,h100-r2,h100-r3", {}},
      {"stage0/gpu0,stage0/gpu1,stage1/gpu0,stage1/gpu1", {}},
  }));
  CAPTURE(header);
  CHECK(parse_matrix(matrix_headed(header), "m.csv").nodes == nodes);
}

TEST_CASE("a placement that departs from a matrix's hosts is pointed out") {
  const Scratch scratch;
  const std::string matrix = scratch.write("m.csv", matrix_headed("n0:0,n0:1,n1:0,n1:1"));
  const auto warnings = [&](const std::string& keys) {
    const std::string workload = "workload: {collective: alltoall, matrix: " + matrix + keys + "}";
    return workload_runs::result_of(workload_runs::h100_nodes + workload).warnings;
  };
  const auto advice = mentions("set workload.gpus_per_node: 2 and workload.ranks: 4");
  CHECK_THROWS_WITH(warnings(""), advice);
  CHECK(warnings(", ranks: 4").at(0).code == "matrix-nodes");
  CHECK_THAT(warnings(", ranks: 4").at(0).message, advice);
  CHECK_THAT(warnings(", groups: {size: 4}").at(0).message, !mentions("gpus_per_node"));
  CHECK(warnings(", ranks: 4, gpus_per_node: 2").empty());
  CHECK(warnings(", members: 6-9").empty());
}

TEST_CASE("sizes are not taken for labels") {
  CHECK(sizes_in(",5,9\n5,,7\n9,7,\n") == std::vector<double>{0, 5, 9, 5, 0, 7, 9, 7, 0});
  CHECK(sizes_in("a,0,1\nb,1,0\n") == std::vector<double>{0, 1, 1, 0});
  CHECK(sizes_in("a,b\n0,5\n1,0\n") == std::vector<double>{0, 5, 1, 0});
  CHECK(sizes_in(",\n7,\n") == std::vector<double>{0, 0, 7, 0});
  CHECK(sizes_in("a,,\nb,7,\n") == std::vector<double>{0, 0, 7, 0});
}

TEST_CASE("labels and units that could be read two ways get a question") {
  const auto [csv, question] = GENERATE(table<std::string, std::string>({
      {"r1,r0\n5,0\n0,7\n", R"("r1" comes before "r0")"},
      {"# r1 r0\n5 0\n0 7\n", R"("r1" comes before "r0")"},
      {",a10,a2,b1\na10,0,1,1\na2,1,0,1\nb1,1,1,0\n", R"("a10" comes before "a2")"},
      {",gpu0,gpu0\ngpu0,0,5\ngpu0,7,0\n", "appears twice"},
      {",r0,r2\nr0,0,5\nr2,7,0\n", "no label has the number 1"},
      {",0,2\n0,0,5\n2,7,0\n", "no label has the number 1"},
      {"src,1,2\n0,0,5\n1,7,0\n", "numbered differently"},
      {"dst,0,1\n0,0,5\n1,7,0\n", "are the rows the receivers?"},
      {"src,dst,bytes\n0,1,5\n1,2,5\n2,0,5\n", "list of transfers"},
      {"GB/s,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"Mb,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"tokens,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"size (M),a,b\na,0,5\nb,7,0\n", "what unit"},
      {"bytes x1000,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"blocks of 4 KiB,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"thousand KB,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"# million bytes\n0,5\n7,0\n", "what unit"},
      {"# units of 4 KiB\n0,5\n7,0\n", "what unit"},
      {"%,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"Traffic (%)\n0,5\n7,0\n", "what unit"},
      {"Mo,a,b\na,0,5\nb,7,0\n", "what unit"},
      {"Trafic en Go\n0,5\n7,0\n", "what unit"},
      {"0,0.25\n0.5,0\n", "small fractions such as 0.25"},
      {"0,12.5\n100,0\n", "small fractions such as 12.5"},
      {"# rows are receivers\nsrc\\dst,0,1\n0,0,5\n1,7,0\n", "which is right?"},
      {"rank\\sender,0,1\n0,0,5\n1,7,0\n", "are the rows the receivers?"},
      {"x,a,b,Gesamt\na,0,5,5\nb,7,0,7\nGesamt,7,5,12\n", R"("Gesamt" holds totals)"},
      {"Suma,r0,r1\n12,7,5\n5,0,5\n7,7,0\n", R"("Suma" holds totals)"},
      {",a,b,c,Somme\na,0,1,2,3\nb,1,0,1,2\nc,1,1,0,2\nSomme,2,2,3,\n", "holds totals"},
      {"Run by TB\n0,5\n7,0\n", "what unit"},
      {"src,0,0\n0,0,5\n1,7,0\n", R"("0" does not fit among the labels)"},
      {"src,0,1\n0,0,5\n1,7,0\nTotal,7,5\n", R"("Total" does not fit among the labels)"},
      {"r0,r1,src\n0,5,r0\n7,0,r1\n", "last column holds text"},
      {"In MB\nMiB,a,b\na,0,5\nb,7,0\n", "two units"},
      {",a (MiB),b\na,0,5\nb,7,0\n", "some labels name a unit"},
  }));
  CAPTURE(csv);
  CHECK_THROWS_WITH(sizes_in(csv), mentions("m.csv") && mentions(question));
}

}  // namespace
}  // namespace fabricsim
