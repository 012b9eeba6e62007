package device

// Algebra is the samplers' arithmetic, on Float32 buffers that hold a batch of
// equally long items, one after another.
type Algebra interface {
	// Combine writes the sum of up to MaxTerms terms to dst, which holds batch
	// items and may be the X or Y of any term.
	Combine(dst Buffer, batch int, terms ...Term)
	// Dot writes the dot product of item n of a and b to dst[n]. The result
	// is the same on every run, and good to float32's precision.
	Dot(dst, a, b Buffer)
	// InverseRoot writes 1/√src to dst, which may be src.
	InverseRoot(dst, src Buffer)
	// Paste copies a rectangle from the start of src to the start of dst, or
	// adds it. They do not overlap.
	Paste(dst, src Buffer, r Rectangle)
	// Noise fills item n of dst with the standard normal numbers that
	// NormalPair gives for the key in keys[2n] and keys[2n+1]; see PutKey.
	Noise(dst, keys Buffer)

	// NewFilter prepares a convolution for batches of shape s. Its error may
	// wrap ErrOutOfMemory.
	NewFilter(s Shape, spectrum Spectrum) (Filter, error)
}

// Rectangle is Height rows of Width numbers, whose starts are a stride apart.
type Rectangle struct {
	Width, Height        int
	DstStride, SrcStride int
	Add                  bool
	MirrorX, MirrorY     bool // reverse the order of the columns, or of the rows
}

// MaxTerms is the most terms that Combine takes.
const MaxTerms = 4

// Term is Gain·(Num/Den)·X·Y, element by element. X and Y hold a whole batch,
// or one item that serves all. Num and Den hold a number for each item, or one
// for all. A buffer that is left out counts as 1, and a Den of 0 gives 0.
type Term struct {
	Gain     float32
	Num, Den Buffer
	X, Y     Buffer
}

// Spectrum is the transfer function of a circular convolution on a grid whose
// sides have no prime factor above 5. Mode (kx, ky) is Gain[ky*Width+kx], with
// zero frequency first, and equals mode (−kx, −ky). Ones give the identity.
type Spectrum struct {
	Width, Height int
	Gain          []float32
}

// Filter is a convolution that is ready to run.
type Filter interface {
	// Apply pads each item of scale·src with zeros to the spectrum's grid,
	// convolves it, crops it, and writes scale times that, plus add, to dst.
	// The buffers hold whole batches; scale and add may be left out, and dst
	// may be src or add.
	Apply(dst, src, scale, add Buffer)
	Free()
}
