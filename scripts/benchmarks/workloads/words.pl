# SPDX-License-Identifier: GPL-2.0-only
# Counts and sorts words. Perl's interpreter is a flat loop, so its C stacks are shallow.
use strict;
use warnings;

my %count;
for my $round (1 .. 150) {
    my $text = join ' ', map { sprintf '%x', $_ * $round % 9973 } 1 .. 50_000;
    $count{$1}++ while $text =~ /(\w+)/g;
    my @ranked = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
}
