// Plots as SVG.
#pragma once

#include <array>
#include <ostream>
#include <string>
#include <vector>

namespace ESR {

struct Labels {
  std::string title;
  std::string x;
  std::string y;
};

struct Line {
  std::vector<std::array<double, 2>> points;
};

struct Mark {
  double x;
  std::string label;
};

// With a logarithmic y axis. Points that have no place on it are left out.
void drawLines(std::ostream& out, const Labels& labels, const std::vector<Line>& lines,
               const std::vector<Mark>& marks);

struct Bar {
  std::string group;
  std::string label;
  double value;
  double low;
  double high;
};

void drawBars(std::ostream& out, const std::string& title, const std::vector<Bar>& bars);

}  // namespace ESR
