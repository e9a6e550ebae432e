#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace fabricsim {

/// `make(item)` for each item.
template <class Items, class Make>
[[nodiscard]] auto mapped(const Items& items, Make make) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(make, *items.begin()))>> made;
  made.reserve(items.size());
  for (const auto& item : items) made.push_back(std::invoke(make, item));
  return made;
}

/// Of `figure(item)` over the items, in their order.
template <class Items, class Figure>
[[nodiscard]] auto sum_of(const Items& items, Figure figure) {
  std::remove_cvref_t<decltype(std::invoke(figure, *items.begin()))> sum{};
  for (const auto& item : items) sum += std::invoke(figure, item);
  return sum;
}

/// The items' texts with `joint` between them. Empty ones are left out.
template <class Items, class Text = std::identity>
[[nodiscard]] std::string joined(const Items& items, std::string_view joint, Text text = {}) {
  std::string all;
  for (const auto& item : items) {
    const std::string part(std::invoke(text, item));
    if (!part.empty()) all.append(all.empty() ? "" : joint).append(part);
  }
  return all;
}

}  // namespace fabricsim
