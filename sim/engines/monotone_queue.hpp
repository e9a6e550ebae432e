#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace fabricsim {

/// A radix heap: a priority queue whose keys, non-negative reals, never fall below the last one
/// popped. Equal keys cost nothing to order, and collectives produce them by the million.
template <class Value>
class MonotoneQueue {
 public:
  struct Entry {
    double key;
    Value value;
  };

  [[nodiscard]] bool empty() const { return occupied_ == 0; }

  /// The queue must not be empty.
  [[nodiscard]] double least_key() const { return least_[first_bucket()]; }

  /// A key below the last one popped is raised to it.
  void push(double key, Value value) { place({std::max(floor_, key), value}); }

  /// The queue must not be empty.
  Entry pop() {
    return pop([](const Value&, std::size_t) {});
  }

  /// Also calls `nearing(value, n)` now and then for values that are among the next n to pop.
  template <class Nearing>
  Entry pop(Nearing&& nearing) {
    if ((occupied_ & 1U) == 0) {
      const std::vector<Entry>& next = buckets_[first_bucket()];
      if (next.size() <= 128) {
        for (const Entry& entry : next) nearing(entry.value, next.size());
      }
      raise_floor();
    }
    const Entry entry = buckets_[0][popped_++];
    if (popped_ == buckets_[0].size()) {
      buckets_[0].clear();
      popped_ = 0;
      occupied_ &= ~std::uint64_t{1};
    }
    return entry;
  }

  /// Empties the queue and accepts any key again.
  void reset() {
    for (; occupied_ != 0; occupied_ &= occupied_ - 1) {
      buckets_[first_bucket()].clear();
    }
    popped_ = 0;
    floor_ = 0;
  }

 private:
  /// Of a queue that is not empty. The mask shows GCC 14 that it is in bounds.
  [[nodiscard]] int first_bucket() const { return std::countr_zero(occupied_) & 63; }

  /// Non-negative doubles order as their bits do. An entry's bucket is the highest bit in which it
  /// differs from the floor.
  void place(const Entry& entry) {
    const auto bucket = std::bit_width(std::bit_cast<std::uint64_t>(entry.key) ^
                                       std::bit_cast<std::uint64_t>(floor_));
    const std::uint64_t bit = std::uint64_t{1} << bucket;
    least_[bucket] = (occupied_ & bit) != 0 ? std::min(least_[bucket], entry.key) : entry.key;
    occupied_ |= bit;
    buckets_[bucket].push_back(entry);
  }

  void raise_floor() {
    const int bucket = first_bucket();
    floor_ = least_[bucket];
    occupied_ &= occupied_ - 1;
    for (const Entry& entry : buckets_[bucket]) place(entry);
    buckets_[bucket].clear();
  }

  std::array<std::vector<Entry>, 64> buckets_;
  std::array<double, 64> least_{};
  std::uint64_t occupied_ = 0;  ///< One bit per bucket
  std::size_t popped_ = 0;      ///< Bucket 0 is read first in, first out
  double floor_ = 0;
};

}  // namespace fabricsim
