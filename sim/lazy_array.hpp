#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "sim/large_vector.hpp"

namespace fabricsim {

/// An array by link whose items are made block by block, when first touched. A small job then pays
/// only for its own corner of a large fabric.
template <class Item>
class LazyArray {
 public:
  explicit LazyArray(std::size_t size)
      : size_(size), made_(size / block + 1), items_(HugePageAllocator<Item>().allocate(size)) {}
  LazyArray(const LazyArray&) = delete;
  LazyArray& operator=(const LazyArray&) = delete;
  ~LazyArray() {
    for_each_made([](std::size_t /*index*/, Item& item) { std::destroy_at(&item); });
    HugePageAllocator<Item>().deallocate(items_, size_);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// `make(index)` gives the first value of this item, and of its neighbours.
  template <class Make>
  Item& touch(std::size_t index, Make&& make) {
    if (made_[index / block] == 0) [[unlikely]] {
      made_[index / block] = 1;
      const std::size_t first = index - index % block;
      for (std::size_t each = first; each < std::min(first + block, size_); ++each)
        new (items_ + each) Item(make(each));
    }
    return items_[index];
  }
  Item& touch(std::size_t index) {
    return touch(index, [](std::size_t /*each*/) { return Item(); });
  }

  /// Only for an item that has been touched.
  Item& operator[](std::size_t index) { return items_[index]; }
  const Item& operator[](std::size_t index) const { return items_[index]; }

  /// A default value where nothing was touched.
  [[nodiscard]] Item value(std::size_t index) const {
    return made_[index / block] != 0 ? items_[index] : Item();
  }

  /// Calls `visit(index, item)`, in order.
  template <class Visit>
  void for_each_made(Visit visit) {
    for (std::size_t first = 0; first < size_; first += block) {
      if (made_[first / block] == 0) continue;
      for (std::size_t each = first; each < std::min(first + block, size_); ++each)
        visit(each, items_[each]);
    }
  }

 private:
  static constexpr std::size_t block = 256;

  std::size_t size_;
  std::vector<std::uint8_t> made_;  ///< By block
  Item* items_;
};

}  // namespace fabricsim
