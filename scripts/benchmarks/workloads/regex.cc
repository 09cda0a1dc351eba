// SPDX-License-Identifier: GPL-2.0-only
// A few lines that keep a compiler busy for seconds.
#include <regex>
#include <string>

std::string swap_words(const std::string &text)
{
	return std::regex_replace(text, std::regex("(\\w+) (\\w+)"), "$2 $1");
}
