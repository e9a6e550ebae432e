#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "core/ids.hpp"
#include "core/units.hpp"

namespace fabricsim {

/// The rate of each link, listed or worked out when asked for.
struct LinkRates {
  LinkRates(std::size_t links, std::function<Bandwidth(LinkId)> rate_of)
      : count(links), of(std::move(rate_of)) {}
  LinkRates(std::vector<Bandwidth> listed)  // NOLINT(*-explicit-constructor)
      : count(listed.size()),
        of([all = std::make_shared<std::vector<Bandwidth>>(std::move(listed))](LinkId link) {
          return (*all)[link];
        }) {}

  std::size_t count;
  std::function<Bandwidth(LinkId)> of;
};

}  // namespace fabricsim
