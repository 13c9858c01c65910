package qr

import "fmt"

// SVG draws text as a square that is size pixels wide, unless one pixel a module would
// not fit. The document holds shapes only, never the text, so a page can embed it.
func SVG(text string, size int) ([]byte, error) {
	if err := checkSize(size); err != nil {
		return nil, err
	}
	s, err := encode(text)
	if err != nil {
		return nil, err
	}
	side := s.side()
	out := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[2]d %[2]d" shape-rendering="crispEdges">`+
		`<rect width="%[2]d" height="%[2]d" fill="#fff"/><path fill="#000" d="`, max(size, side), side)
	for y := range side {
		for x := 0; x < side; x++ {
			run := 0
			for s.dark(x+run, y) {
				run++
			}
			if run > 0 {
				out = fmt.Appendf(out, "M%d %dh%dv1h-%dz", x, y, run, run)
				x += run
			}
		}
	}
	return append(out, "\"/></svg>\n"...), nil
}
