#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fabricsim {

enum class PipelineSchedule : std::uint8_t { one_f_one_b, gpipe, zero_bubble, dualpipe };

/// A backward pass may be split into the gradients of its inputs and, later, of its weights.
enum class PassKind : std::uint8_t { forward, backward, inputs, weights };

/// One microbatch going through one chunk of the model, one way.
struct ChunkPass {
  std::uint32_t stage = 0;
  std::uint32_t chunk = 0;       ///< Among those of its stage
  std::uint32_t microbatch = 0;  ///< Among those that go through this chunk
  PassKind kind = PassKind::forward;
  bool with_next = false;  ///< It and the stage's next pass start and end together
  /// Another microbatch goes the other way meanwhile, so each can compute while the other sends.
  bool paired = false;
};

struct PipelineShape {
  PipelineSchedule schedule = PipelineSchedule::one_f_one_b;
  std::uint32_t stages = 1;
  /// On each stage. DualPipe's two hold copies of the model that run in opposite directions.
  std::uint32_t chunks = 1;
  std::uint32_t microbatches = 1;  ///< Through each chunk

  [[nodiscard]] bool is_dual() const { return schedule == PipelineSchedule::dualpipe; }
  [[nodiscard]] std::size_t passes() const {
    return std::size_t{2} * stages * chunks * microbatches;
  }
  /// The chunks of one copy of the model.
  [[nodiscard]] std::size_t depth() const { return std::size_t{stages} * (is_dual() ? 1 : chunks); }
  [[nodiscard]] bool is_reversed(const ChunkPass& pass) const {
    return is_dual() && pass.chunk == 1;
  }

  /// Of the pass's chunk in the model.
  [[nodiscard]] std::size_t position_of(const ChunkPass& pass) const {
    return is_reversed(pass) ? stages - 1 - pass.stage
                             : std::size_t{pass.chunk} * stages + pass.stage;
  }
  /// Numbers the passes so that each takes its input from the one before, except a microbatch's
  /// first forward and first backward pass. The two parts of a backward pass share a number.
  [[nodiscard]] std::size_t index_of(const ChunkPass& pass) const {
    const std::size_t microbatch = pass.microbatch + (is_reversed(pass) ? microbatches : 0);
    const std::size_t position = position_of(pass);
    return 2 * depth() * microbatch +
           (pass.kind == PassKind::forward ? position : 2 * depth() - 1 - position);
  }
  [[nodiscard]] bool has_input(const ChunkPass& pass) const {
    return pass.kind != PassKind::weights && index_of(pass) % depth() > 0;
  }
  [[nodiscard]] bool has_output(const ChunkPass& pass) const {
    return pass.kind != PassKind::weights && (index_of(pass) + 1) % depth() > 0;
  }
};

/// In the order in which the stage runs them.
[[nodiscard]] std::vector<ChunkPass> passes_of_stage(const PipelineShape& pipeline,
                                                     std::uint32_t stage);

/// Those of all stages, each after the one that it takes its input from.
[[nodiscard]] std::vector<ChunkPass> passes_in_order(const PipelineShape& pipeline);

}  // namespace fabricsim
