#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "study/design/scoreboard.hpp"

namespace fabricsim {

enum class Stress : std::uint8_t { seeds, scattered, links_down, packets };
inline constexpr std::array<std::string_view, 4> stress_names{"seeds", "scattered", "links-down",
                                                              "packets"};

/// The finalists under one condition that they were not chosen for. Their layouts stay the same.
struct StressTest {
  Stress stress = Stress::seeds;
  std::uint64_t seed_step = 0;  ///< Added to `model.seed`
  /// Weighted, by finalist. Infinite for one that is cut off, and unset if a run did not finish.
  std::vector<std::optional<double>> times_s;
  /// The finalists whose runs were too long, and whose times are only lower bounds.
  std::vector<std::size_t> bounded;
  std::string skipped;  ///< Why there is no slowdown; or empty
  double slowdown = 0;  ///< Of the first finalist against the fastest: 0.1 for a tenth longer

  [[nodiscard]] bool holds(double margin) const { return slowdown <= margin + 1e-9; }
};

class StressTester {
 public:
  /// With no `stresses` named it applies all, but the packet engine only where that is quick. It
  /// gives a run up after `most_work`.
  StressTester(const DesignSpace& space, const Scoreboard& board, Evaluator& evaluator,
               const std::optional<std::vector<Stress>>& stresses, double most_work);

  /// The finalists are timed designs, the one on trial first.
  [[nodiscard]] std::vector<StressTest> test(const std::vector<std::size_t>& finalists);
  /// Whether the first finalist keeps within the margin in every test. Where bounds show that it
  /// does not, it is not simulated.
  [[nodiscard]] bool holds(const std::vector<std::size_t>& finalists, double margin);

 private:
  [[nodiscard]] std::vector<Point> stressed(std::size_t design, const StressTest& test) const;
  [[nodiscard]] bool has_many_packets(std::size_t design) const;
  void run(StressTest& test, const std::vector<std::size_t>& finalists);

  const DesignSpace& space_;
  const Scoreboard& board_;
  Evaluator& evaluator_;
  std::vector<StressTest> planned_;
  bool packets_at_any_cost_;
  double most_work_;
};

}  // namespace fabricsim
