// SPDX-License-Identifier: GPL-2.0-only

// Command rows takes 64 page faults in touchRows, and then allocates in loadRows.
package main

import "syscall"

var kept []*[112]byte

//go:noinline
func touchRows(pages []byte) {
	for i := 0; i < len(pages); i += 4096 {
		pages[i] = 1 // the store
	}
}

//go:noinline
func loadRows(count int) {
	for i := 0; i < count; i++ {
		kept = append(kept, &[112]byte{1})
	}
}

func main() {
	pages, _ := syscall.Mmap(-1, 0, 64*4096, syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	touchRows(pages)
	if _, wanted := syscall.Getenv("LOAD"); wanted {
		loadRows(500000)
	}
}
