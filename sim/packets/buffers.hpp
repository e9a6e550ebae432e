#pragma once

#include <algorithm>
#include <cstdint>

#include "core/random.hpp"
#include "sim/packets/port_map.hpp"
#include "sim/packets/settings.hpp"

// How switches account for the packets that they hold. Sizes are bytes on the wire.
namespace fabricsim::packets {

/// A switch's shared buffer under PFC, with the dynamic thresholds of Broadcom's chips as Zhu et
/// al. (SIGCOMM 2015) and HPCC's ns-3 describe them.
class SharedBuffer {
 public:
  /// What one input port holds in one traffic class.
  struct Input {
    std::int64_t held = 0;  ///< In its reserve, and then in the pool
    std::int64_t in_headroom = 0;
    std::int64_t headroom = 0;
    bool pausing = false;
  };

  static constexpr std::int64_t reserve = 4096;

  explicit SharedBuffer(std::int64_t pool) : free_(pool) {}

  /// False if the packet must be dropped.
  bool admit(Input& input, std::int64_t size) {
    if (input.held + size - reserve <= limit()) {
      free_ -= pooled(input.held + size) - pooled(input.held);
      input.held += size;
      return true;
    }
    if (input.in_headroom + size > input.headroom) return false;
    input.in_headroom += size;
    return true;
  }

  void release(Input& input, std::int64_t size) {
    const std::int64_t from_headroom = std::min(input.in_headroom, size);
    const std::int64_t left = input.held - (size - from_headroom);
    input.in_headroom -= from_headroom;
    free_ += pooled(input.held) - pooled(left);
    input.held = left;
  }

  [[nodiscard]] bool must_pause(const Input& input) const {
    return input.in_headroom > 0 || pooled(input.held) >= limit();
  }
  [[nodiscard]] bool may_resume(const Input& input) const {
    return input.in_headroom == 0 &&
           (input.held <= reserve || pooled(input.held) + resume_offset <= limit());
  }

 private:
  static constexpr std::int64_t resume_offset = 3072;

  static std::int64_t pooled(std::int64_t held) {
    return std::max<std::int64_t>(held - reserve, 0);
  }
  /// An input may take an eighth of what is free.
  [[nodiscard]] std::int64_t limit() const { return std::max<std::int64_t>(free_ / 8, 0); }

  std::int64_t free_;
};

/// InfiniBand's credits for one virtual lane, as its sender counts them.
class Credits {
 public:
  static constexpr std::int64_t block = 64;

  explicit Credits(std::int64_t buffer = 0) : blocks_(buffer / block) {}

  [[nodiscard]] bool cover(std::uint32_t size) const { return blocks_ >= blocks_of(size); }
  void spend(std::uint32_t size) { blocks_ -= blocks_of(size); }
  void refund(std::uint32_t size) { blocks_ += blocks_of(size); }

 private:
  static std::int64_t blocks_of(std::uint32_t size) { return (size + block - 1) / block; }

  std::int64_t blocks_;
};

/// What an output queue does as it grows.
struct QueueLimits {
  std::int64_t mark_from = never;
  std::int64_t mark_all_above = never;
  double top_probability = 0;
  std::int64_t trim_above = never;

  [[nodiscard]] bool marks(std::int64_t queued, Random& random) const {
    if (queued <= mark_from) return false;
    return queued > mark_all_above ||
           random.unit() * static_cast<double>(mark_all_above - mark_from) <
               top_probability * static_cast<double>(queued - mark_from);
  }
};

// The sizes that follow from the settings. Each throws Refusal if `buffer` is too small.

/// For what still arrives over the port after a pause is sent.
[[nodiscard]] std::int64_t headroom_of(const Settings& settings, const PortMap::Cabling& port);
/// What a switch has left after all reserves and headroom.
[[nodiscard]] std::int64_t pool_of(const Settings& settings, const PortMap& map, DeviceId device);
/// Of one virtual lane, at the far end of the port.
[[nodiscard]] std::int64_t lane_buffer_of(const Settings& settings, const PortMap& map,
                                          PortId port);
/// While the port runs at `rate`.
[[nodiscard]] QueueLimits limits_of(const Settings& settings, const PortMap& map, PortId port,
                                    Bandwidth rate);

}  // namespace fabricsim::packets
