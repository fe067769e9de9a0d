//! Vectors with a byte for each dimension, which moves a similarity by about a thousandth.

/// A scale, and then each value as a multiple of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector(pub Vec<u8>);

/// A query's vector.
pub struct QueryVector {
    scale: f32,
    values: Vec<i16>,
}

const SCALE_BYTES: usize = size_of::<f32>();

/// The largest value of a stored vector and of a query's. With these, a sum over 16,000 dimensions still fits in 32 bits.
const STEPS: f32 = 127.0;
const QUERY_STEPS: f32 = 1023.0;

impl Vector {
    /// Quantises a unit vector.
    pub fn of(values: &[f32]) -> Self {
        let scale = largest(values) / STEPS;
        let codes = values.iter().map(|value| ((value / scale).round() as i8).cast_unsigned());
        Self(scale.to_le_bytes().into_iter().chain(codes).collect())
    }
}

impl QueryVector {
    pub fn of(values: &[f32]) -> Self {
        let scale = largest(values) / QUERY_STEPS;
        Self { scale, values: values.iter().map(|value| (value / scale).round() as i16).collect() }
    }

    /// The cosine with a [`Vector`]'s bytes. `None` if that has other dimensions.
    pub fn similarity(&self, vector: &[u8]) -> Option<f32> {
        let (scale, codes) = vector.split_first_chunk::<SCALE_BYTES>()?;
        if codes.len() != self.values.len() {
            return None;
        }
        let products = codes
            .iter()
            .zip(&self.values)
            .map(|(code, value)| i32::from(code.cast_signed()) * i32::from(*value));
        let sum = products.fold(0, i32::wrapping_add) as f32;
        Some(sum * self.scale * f32::from_le_bytes(*scale))
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn unit() -> impl Strategy<Value = Vec<f32>> {
        prop::collection::vec(-1f32..1.0, 384).prop_map(|values| {
            let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
            values.iter().map(|value| value / length).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_similarity_is_close_to_the_exact_one(a in unit(), b in unit()) {
            let exact: f32 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
            prop_assert!((QueryVector::of(&a).similarity(&Vector::of(&b).0).unwrap() - exact).abs() < 0.002);
            prop_assert_eq!(QueryVector::of(&a[1..]).similarity(&Vector::of(&b).0), None);
        }
    }
}
