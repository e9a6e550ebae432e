#pragma once

// The traffic on one NIC. In each round the connecting end sends a burst and the other answers
// once.

#include <cstddef>
#include <cstdint>

#include "hwprobe/net/endpoint.hpp"

namespace fabricsim::netprobe {

/// An endpoint's memory: one message to send from, then slots to receive into.
struct BufferLayout {
  std::size_t largest = 0;
  std::size_t slot_area = 0;

  BufferLayout(Bytes largest_size, int window);
  [[nodiscard]] std::size_t total() const { return largest + slot_area; }
};

/// One timed exchange, on the first `nics` endpoints at once.
struct NetStep {
  NetOperation operation = NetOperation::send;
  std::size_t size = 0;
  int burst = 1;
  std::size_t answer_size = 1;
  int nics = 1;
  int rounds = 1;  ///< in each repeat
  int repeats = 1;
  std::uint64_t seed = 0;
};

class Exchange {
 public:
  Exchange(Endpoint& endpoint, BufferLayout layout, const NetStep& step, std::size_t lane,
           bool answering);

  /// Writes the pattern to send, and its opposite wherever the peer's is to land.
  void prepare();
  /// The connecting end's part of one repeat.
  void lead();
  /// The listening end's part of all repeats.
  void answer();
  /// Throws unless every byte of every slot holds the peer's pattern.
  void verify() const;

 private:
  struct Burst {
    std::size_t size;
    int count;
    std::uint64_t seed;
  };

  [[nodiscard]] int slot_count(const Burst& burst) const;
  [[nodiscard]] std::size_t slot_offset(const Burst& burst, int message) const;
  void expect();
  void transmit();

  Endpoint* endpoint_;
  BufferLayout layout_;
  NetStep step_;
  Burst outgoing_;
  Burst incoming_;
};

}  // namespace fabricsim::netprobe
