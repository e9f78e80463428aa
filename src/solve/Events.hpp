// --events: a line of JSON for each event, written at once by whichever rank leads.
#pragma once

#include <memory>
#include <string>

#include "ESR_Observer.hpp"

namespace ESR {

std::shared_ptr<Observer> makeEventLog(const std::string& path);

}  // namespace ESR
