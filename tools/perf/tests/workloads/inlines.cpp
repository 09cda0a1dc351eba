// SPDX-License-Identifier: GPL-2.0-only
/* Faults in two levels of inlined calls, below a template, a lambda and the standard library. */
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "touch.h"

namespace store {

static inline __attribute__((always_inline)) void poke(char *pages)
{
	TOUCH(pages); /* line of poke */
}

template <typename T> struct Shelf {
	__attribute__((always_inline)) void fill(T *pages)
	{
		poke(pages); /* line of fill */
	}

	FRAME void stock(T *pages)
	{
		fill(pages); /* line of stock */
	}
};

}

int main(int argc, char **argv)
{
	std::vector<std::string> words(argv, argv + argc);
	std::map<std::string, int> counts;

	std::sort(words.begin(), words.end(), [](auto &a, auto &b) { return a.size() < b.size(); });
	for (auto &word : words)
		counts[word]++;
	store::Shelf<char>().stock(fresh_pages());
	return counts.empty();
}
