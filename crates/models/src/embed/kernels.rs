//! The steps that candle takes a value at a time on a processor. These take eight, in place.

use candle_core::{CpuStorage, D, InplaceOp1, Layout, Result, Tensor, bail};
use wide::f32x8;

pub(super) fn add_bias(values: Tensor, bias: &Tensor) -> Result<Tensor> {
    if !values.device().is_cpu() {
        return values.broadcast_add(bias);
    }
    let bias: Vec<f32> = bias.to_vec1()?;
    by_row(values, |row| row.iter_mut().zip(&bias).for_each(|(value, bias)| *value += bias))
}

/// GELU, in its usual approximation by a hyperbolic tangent, written with one exponential.
pub(super) fn gelu(values: Tensor) -> Result<Tensor> {
    if !values.device().is_cpu() {
        return values.gelu();
    }
    let slope = -2.0 * std::f32::consts::FRAC_2_PI.sqrt();
    by_row(values, |row| {
        by_eight(row, |x| x / (1.0 + bounded_exp(x * slope * (1.0 + 0.044_715 * x * x))))
    })
}

/// The softmax of each row, after its values are multiplied by `scale`.
pub(super) fn softmax(values: Tensor, scale: f32) -> Result<Tensor> {
    if !values.device().is_cpu() {
        return candle_nn::ops::softmax_last_dim(&(values * f64::from(scale))?);
    }
    by_row(values, |row| {
        let (eights, rest) = row.as_chunks::<8>();
        let most = eights
            .iter()
            .fold(f32x8::splat(f32::MIN), |most, eight| most.fast_max((*eight).into()));
        let most = most.to_array().iter().chain(rest).copied().fold(f32::MIN, f32::max);
        by_eight(row, |x| bounded_exp((x - most) * scale));
        let (eights, rest) = row.as_chunks::<8>();
        let sum =
            eights.iter().fold(f32x8::ZERO, |sum, eight| sum + f32x8::from(*eight)).reduce_add();
        let share = (sum + rest.iter().sum::<f32>()).recip();
        row.iter_mut().for_each(|value| *value *= share);
    })
}

/// The exponential of a clamped value. Beyond the bounds come infinities, and numbers so small that
/// a processor is slow with them.
fn bounded_exp(x: f32x8) -> f32x8 {
    x.fast_max(f32x8::splat(-40.0)).fast_min(f32x8::splat(40.0)).exp()
}

fn by_eight(row: &mut [f32], change: impl Fn(f32x8) -> f32x8) {
    let (eights, rest) = row.as_chunks_mut::<8>();
    eights.iter_mut().for_each(|eight| *eight = change((*eight).into()).to_array());
    if !rest.is_empty() {
        let last = std::array::from_fn(|index| rest.get(index).copied().unwrap_or_default());
        rest.copy_from_slice(&change(f32x8::from_array(last)).to_array()[..rest.len()]);
    }
}

fn by_row(values: Tensor, change: impl Fn(&mut [f32])) -> Result<Tensor> {
    /// An in-place operation on each row of a tensor: the rows' width, and the function.
    struct Rows<F>(usize, F);

    impl<F: Fn(&mut [f32])> InplaceOp1 for Rows<F> {
        fn name(&self) -> &'static str {
            "rows"
        }

        fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> Result<()> {
            let (CpuStorage::F32(values), Some((start, end))) =
                (storage, layout.contiguous_offsets())
            else {
                bail!("expected rows of 32-bit floats, one after another")
            };
            values[start..end].chunks_exact_mut(self.0).for_each(&self.1);
            Ok(())
        }
    }

    values.inplace_op1(&Rows(values.dim(D::Minus1)?.max(1), change))?;
    Ok(values)
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn each_agrees_with_the_librarys_own() -> Result<()> {
        let values = || {
            Tensor::arange(-57f32, 57.0, &Device::Cpu)?
                .powf(3.0)?
                .affine(1e-3, 0.0)?
                .reshape((6, 19))
        };
        let bias = Tensor::arange(0f32, 19.0, &Device::Cpu)?;
        for (ours, theirs) in [
            (gelu(values()?)?, values()?.gelu_erf()?),
            (softmax(values()?, 0.5)?, candle_nn::ops::softmax_last_dim(&(values()? * 0.5)?)?),
            (add_bias(values()?, &bias)?, values()?.broadcast_add(&bias)?),
        ] {
            assert!((ours - theirs)?.abs()?.max_all()?.to_scalar::<f32>()? < 1e-3);
        }
        Ok(())
    }
}
