package skies

import "math"

// The ranges in this file are choices, meant to span what interferometers see
// at three to six cells a beam. None is fitted to an image.

// generate paints one object of a random kind.
func (p *painter) generate() {
	kinds := []func(){p.galaxy, p.galaxy, p.galaxy, p.coreJet, p.coreJet, p.ring, p.cloud, p.cloud, p.blobs, p.points}
	kinds[p.IntN(len(kinds))]()
}

// soften blurs some objects, as a finer beam or scattering would.
func (p *painter) soften() { p.blur(max(0, p.IntN(5)-1)) }

// envelope is a random radial profile.
func (p *painter) envelope() profile {
	switch p.IntN(5) {
	case 0: // Gaussian
		return profile{2.6, func(r, _, _ float64) float64 { return math.Exp(-1.5 * r * r) }}
	case 1: // exponential disc
		return profile{2.6, func(r, _, _ float64) float64 { return math.Exp(-3 * math.Sqrt(r*r+0.003)) }}
	case 2: // a core with wide wings
		core := p.logUniform(0.05, 0.5)
		return profile{2, func(r, _, _ float64) float64 { return 1 / (1 + r*r/(core*core)) }}
	case 3: // an optically thin sphere
		return profile{1.3, func(r, _, _ float64) float64 { return math.Sqrt(max(0, 1-r*r)) }}
	default: // flat, with a rim that is more or less sharp
		rim := p.logUniform(0.02, 0.25)
		return profile{1.1 + 5*rim, func(r, _, _ float64) float64 { return 1 / (1 + math.Exp((r-1)/rim)) }}
	}
}

// jet paints a wandering, widening, knotty stream, and returns its far end.
func (p *painter) jet(from point, angle, length, peak float64) point {
	width, opening := p.uniform(0.5, 1.2), p.logUniform(0.005, 0.15)
	fading, knottiness := p.uniform(0, 2.2), p.uniform(0.2, 1.2)
	bend := p.NormFloat64() * p.logUniform(0.05, 1) / length
	knots, wander := p.patch(), p.patch()
	for travelled := 0.0; travelled < length; {
		deviation := min(width+opening*travelled, 9)
		brightness := math.Exp(knottiness*knots.at(int(3*travelled), 0)) / math.Pow(1+8*travelled/length, fading)
		p.spot(from, deviation, 0.3*peak*brightness)
		stride := 0.8 * deviation
		angle += bend * stride
		from = from.step(stride, angle+0.08*wander.at(int(travelled), 0))
		travelled += stride
	}
	return from
}

// core adds an unresolved or barely resolved source.
func (p *painter) core(at point, peak float64) {
	switch p.IntN(3) {
	case 0:
		p.spot(point{math.Round(at.x), math.Round(at.y)}, 0, peak)
	case 1:
		p.spot(at, 0, peak)
	default:
		p.spot(at, p.logUniform(0.4, 1.5), peak)
	}
}

// galaxy paints two lobes, perhaps with hot spots, jets and a core.
func (p *painter) galaxy() {
	centre, axis, size := p.somewhere(0.1), p.angle(), p.side()*p.logUniform(0.15, 1.2)
	shape, roughness, edgeBrightened := p.envelope(), p.uniform(0.3, 1), p.chance(0.6)
	for side := range 2 {
		angle, length := axis+math.Pi*float64(side)+0.2*p.NormFloat64(), size*p.uniform(0.7, 1.2)
		end := centre.step(length, angle)
		if p.chance(0.55) {
			end = p.jet(centre, angle, length, p.logUniform(0.3, 10))
		}
		// A lobe is a few clouds that trail back from the jet's end.
		at, radius, peak := end, length*p.uniform(0.12, 0.3), p.uniform(0.7, 1.5)
		for range 1 + p.IntN(3) {
			at = at.step(-0.7*radius, angle+0.4*p.NormFloat64())
			p.body(ellipse{at, radius * p.uniform(1, 1.7), radius, angle + 0.3*p.NormFloat64()}, shape, peak, roughness)
			radius, peak = radius*p.uniform(1, 1.4), peak*p.uniform(0.2, 0.8)
		}
		if edgeBrightened {
			for range 1 + p.IntN(2) {
				r := max(1.2, length*p.logUniform(0.015, 0.08))
				where := end.step(r*p.uniform(0, 3), p.angle())
				p.body(ellipse{where, r * p.uniform(1, 2), r, p.angle()}, p.envelope(), p.logUniform(2, 60), roughness/2)
			}
		}
	}
	p.soften()
	if p.chance(0.75) {
		p.core(centre, p.logUniform(1, 1000))
	}
}

// coreJet paints a bright core with a one-sided jet, as VLBI sees quasars.
func (p *painter) coreJet() {
	centre, angle, length := p.somewhere(0.15), p.angle(), p.side()*p.logUniform(0.08, 0.9)
	end := p.jet(centre, angle, length, 1)
	if p.chance(0.3) { // a second limb, or a faint counter-jet
		p.jet(centre, angle+p.uniform(0.1, 0.4), length, 1)
	} else if p.chance(0.3) {
		p.jet(centre, angle+math.Pi, length/3, p.logUniform(0.02, 0.5))
	}
	for range p.IntN(4) {
		share := p.Float64()
		at := point{centre.x + share*(end.x-centre.x), centre.y + share*(end.y-centre.y)}
		r := max(1, share*length*p.logUniform(0.04, 0.3))
		p.body(ellipse{at, r * p.uniform(1, 2), r, angle}, p.envelope(), p.logUniform(0.05, 3)/(1+0.1*r*r), p.Float64())
	}
	p.blur(p.IntN(2))
	p.core(centre, p.logUniform(2, 2000))
}

// ring paints a ring, a crescent, a shell, or a disc with gaps or arms.
func (p *painter) ring() {
	radius := p.side() * p.logUniform(0.05, 0.45)
	e := ellipse{p.somewhere(0.2), radius, radius * math.Sqrt(p.uniform(0.15, 1)), p.angle()}
	sin, cos := math.Sincos(p.angle())
	lopsided, width := p.uniform(0, 1.5), max(0.8/radius, p.logUniform(0.04, 0.35))
	shape := profile{reach: 1.3 + 4*width}
	switch p.IntN(3) {
	case 0:
		fill := p.logUniform(0.003, 0.6)
		shape.at = func(r, u, v float64) float64 {
			d := (r - 1) / width
			return (math.Exp(-d*d/2) + fill/(1+math.Exp(2*d))) * math.Exp(lopsided*(u*cos+v*sin)/(r+0.3))
		}
	case 1: // different slopes inside and outside
		inside, outside := p.logUniform(0.3, 2), p.logUniform(0.5, 3)
		shape.reach = 1.3 + 4*width*outside
		shape.at = func(r, u, v float64) float64 {
			d := (r - 1) / width
			return math.Exp(lopsided*(u*cos+v*sin)/(r+0.3)) / (math.Exp(-d/inside) + math.Exp(d/outside))
		}
	default:
		waves, depth, arms := p.uniform(5, 25), p.uniform(0.2, 0.95), float64(p.IntN(3))
		shape.at = func(r, u, v float64) float64 {
			return math.Exp(-2*r) * (1 + depth*r/(r+0.1)*math.Cos(waves*r+arms*math.Atan2(v, u)))
		}
	}
	p.body(e, shape, 1, max(0, p.uniform(-0.5, 0.7)))
	p.soften()
	if p.chance(0.2) {
		p.core(e.centre, p.logUniform(0.5, 50))
	}
}

// cloud paints ragged diffuse emission, which may fill the image.
func (p *painter) cloud() {
	radius := p.side() * p.logUniform(0.08, 0.7)
	p.body(ellipse{p.somewhere(0), radius, radius * p.uniform(0.3, 1), p.angle()}, p.envelope(), 1, p.uniform(0.4, 1.5))
	if p.chance(0.4) { // as a published image, cut at a contour
		var peak float32
		for _, v := range p.Pix {
			peak = max(peak, v)
		}
		p.lower(peak * float32(p.logUniform(0.005, 0.3)))
	}
	p.soften()
}

// lower subtracts floor from the object, stopping at zero.
func (p *painter) lower(floor float32) {
	for i, v := range p.Pix {
		p.Pix[i] = max(0, v-floor)
	}
}

// blobs paints a few smooth sources.
func (p *painter) blobs() {
	for range 1 + p.IntN(4) {
		r := p.logUniform(1.2, max(2, p.side()/4))
		p.body(ellipse{p.somewhere(0), r, max(1, r*p.uniform(0.3, 1)), p.angle()}, p.envelope(), p.logUniform(0.1, 1)/r, 0)
	}
	p.soften()
}

// points paints a field of compact sources.
func (p *painter) points() {
	for range int(p.logUniform(1, 20)) {
		p.core(p.somewhere(0), p.logUniform(0.003, 1))
	}
}
