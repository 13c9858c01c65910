package qr

import "pith/internal/link"

// ScanURL is what a short URL's QR code holds.
func ScanURL(shortURL string) string { return shortURL + "?" + link.ScanFlag }
