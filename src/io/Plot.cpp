#include "Plot.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace ESR {
namespace {

constexpr double pageWidth = 760;
constexpr const char* ink = "#222";
constexpr const char* blue = "#1f6fb4";

class Canvas {
 public:
  Canvas(std::ostream& out, double height, const std::string& title) : out_(out) {
    out_
        << R"(<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" font-size="12" viewBox="0 0 )"
        << pageWidth << ' ' << height << "\">\n";
    box(0, 0, pageWidth, height, "white");
    text(pageWidth / 2, 20, "middle", title);
  }
  ~Canvas() { out_ << "</svg>\n"; }
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  void box(double x, double y, double width, double height, const char* colour) {
    out_ << "<rect x=\"" << x << "\" y=\"" << y << "\" width=\"" << width << "\" height=\""
         << height << "\" fill=\"" << colour << "\"/>\n";
  }

  void path(const std::vector<std::array<double, 2>>& points, const char* colour) {
    out_ << R"(<polyline fill="none" stroke=")" << colour << "\" points=\"";
    for (const auto& [x, y] : points) out_ << x << ',' << y << ' ';
    out_ << "\"/>\n";
  }

  void text(double x, double y, const char* anchor, const std::string& words) {
    out_ << "<text x=\"" << x << "\" y=\"" << y << "\" text-anchor=\"" << anchor << "\">";
    for (const char letter : words) {
      out_ << (letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter));
    }
    out_ << "</text>\n";
  }

 private:
  std::ostream& out_;
};

std::string rounded(double value, int digits) {
  std::ostringstream text;
  text << std::setprecision(digits) << value;
  return text.str();
}

bool hasLogarithm(double value) {
  return value > 0 && std::isfinite(value);
}

}  // namespace

void drawLines(std::ostream& out, const Labels& labels, const std::vector<Line>& lines,
               const std::vector<Mark>& marks) {
  constexpr double left = 60, right = pageWidth - 30, top = 50, bottom = 400;
  double last = 1;
  int lowest = -1;
  int highest = 0;
  for (const Line& line : lines) {
    for (const auto& [x, y] : line.points) {
      last = std::max(last, x);
      if (!hasLogarithm(y)) continue;
      lowest = std::min(lowest, static_cast<int>(std::floor(std::log10(y))));
      highest = std::max(highest, static_cast<int>(std::ceil(std::log10(y))));
    }
  }
  const auto across = [&](double x) { return left + (right - left) * x / last; };
  const auto down = [&](double exponent) {
    return top + (bottom - top) * (highest - exponent) / (highest - lowest);
  };

  Canvas canvas(out, bottom + 45, labels.title);
  canvas.text(10, top - 15, "start", labels.y);
  canvas.text(pageWidth / 2, bottom + 36, "middle", labels.x);
  for (int exponent = lowest; exponent <= highest; exponent += 1 + (highest - lowest) / 16) {
    canvas.path({{left, down(exponent)}, {right, down(exponent)}}, "#ddd");
    canvas.text(left - 6, down(exponent) + 4, "end", "1e" + std::to_string(exponent));
  }
  const auto step =
      static_cast<long long>(std::pow(10, std::max(0.0, std::floor(std::log10(last / 2)))));
  for (long long x = 0; static_cast<double>(x) <= last; x += step)
    canvas.text(across(static_cast<double>(x)), bottom + 16, "middle", std::to_string(x));
  double row = top;
  for (const Mark& mark : marks) {
    canvas.path({{across(mark.x), top}, {across(mark.x), bottom}}, "#c0392b");
    canvas.text(across(mark.x) + 4, row += 15, "start", mark.label);
  }
  for (const Line& line : lines) {
    std::vector<std::array<double, 2>> points;
    for (const auto& [x, y] : line.points) {
      if (hasLogarithm(y)) points.push_back({across(x), down(std::log10(y))});
    }
    canvas.path(points, blue);
  }
}

void drawBars(std::ostream& out, const std::string& title, const std::vector<Bar>& bars) {
  constexpr double left = 300, right = pageWidth - 70, pitch = 18;
  double largest = 1e-300;
  double height = 45;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    largest = std::max(largest, bars[i].high);
    height += pitch * (i == 0 || bars[i].group != bars[i - 1].group ? 2.5 : 1);
  }
  const auto across = [&](double value) { return left + (right - left) * value / largest; };

  Canvas canvas(out, height, title);
  double y = 30;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    const Bar& bar = bars[i];
    if (i == 0 || bar.group != bars[i - 1].group)
      canvas.text(10, y += 1.5 * pitch, "start", bar.group);
    y += pitch;
    canvas.text(left - 8, y, "end", bar.label);
    canvas.box(left, y - 11, across(bar.value) - left, 13,
               bar.label.rfind("ESR", 0) == 0 ? blue : "#aaa");
    canvas.path({{across(bar.low), y - 4.5}, {across(bar.high), y - 4.5}}, ink);
    canvas.text(across(bar.high) + 6, y, "start", rounded(bar.value, 3));
  }
}

}  // namespace ESR
