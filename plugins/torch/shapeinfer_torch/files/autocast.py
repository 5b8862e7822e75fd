"""The casts that `torch.autocast` makes before an operator. A program doesn't list them as nodes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer import Tensor

WIDEST = "widest"
UNKNOWN = "unknown"
_CAST = ("float16", "bfloat16", "float32")  # float64 is left alone


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# PyTorch doesn't list these, but each ends in a matrix product, which it casts.
_END_IN_A_PRODUCT = _names("_euclidean_dist affine_grid_generator linalg_pinv")
_LOWER_EVERYWHERE = _END_IN_A_PRODUCT | _names("""
    addbmm addmm baddbmm bmm conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d
    linalg_vecdot linear matmul mm prelu scaled_dot_product_attention
""")
_LOWER = {
    "cpu": _LOWER_EVERYWHERE | _names("_addmm_activation _native_multi_head_attention mkldnn_rnn_layer"),
    "cuda": _LOWER_EVERYWHERE
    | _names("""
        _convolution addmv addr chain_matmul convolution einsum gru_cell linalg_multi_dot lstm_cell mv rnn_relu_cell
        rnn_tanh_cell
    """),
}
_FULL_EVERYWHERE = _names("""
    binary_cross_entropy_with_logits cdist cosine_embedding_loss hinge_embedding_loss huber_loss kl_div l1_loss
    margin_ranking_loss mse_loss multi_margin_loss multilabel_margin_loss nll_loss nll_loss2d poisson_nll_loss prod
    smooth_l1_loss soft_margin_loss triplet_margin_loss
""")
_FULL = {
    "cpu": _FULL_EVERYWHERE
    | _names("""
        adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d binary_cross_entropy cholesky cross_entropy_loss ctc_loss
        fft_fft fft_fft2 fft_fftn fft_ifft fft_ifft2 fft_ifftn fft_irfft fft_irfft2 fft_irfftn fft_rfft fft_rfft2
        fft_rfftn fractional_max_pool2d fractional_max_pool3d grid_sampler grid_sampler_2d grid_sampler_3d inverse
        linalg_inv linalg_solve max_pool3d max_unpool2d max_unpool3d nanquantile polar quantile reflection_pad1d
        reflection_pad2d replication_pad1d replication_pad2d replication_pad3d stft trace view_as_complex
        cholesky_inverse cholesky_solve fake_quantize_per_tensor_affine fft_hfft fft_ihfft geqrf linalg_cholesky
        linalg_cholesky_ex linalg_cond linalg_eig linalg_eigh linalg_eigvals linalg_eigvalsh linalg_inv_ex linalg_lstsq
        linalg_matrix_rank linalg_qr linalg_svd linalg_svdvals lu_solve pinverse qr svd triangular_solve
    """),
    "cuda": _FULL_EVERYWHERE
    | _names("""
        acos asin cosh cosine_similarity cumprod cumsum dist erfinv exp expm1 frobenius_norm group_norm layer_norm
        linalg_matrix_norm linalg_vector_norm log log10 log1p log2 log_softmax logsumexp norm nuclear_norm pdist pow
        reciprocal renorm rsqrt sinh softmax softplus sum tan upsample_bicubic2d upsample_bilinear2d upsample_linear1d
        upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
        _upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_nearest_exact1d _upsample_nearest_exact2d
        _upsample_nearest_exact3d native_layer_norm rms_norm
    """),
}
_WIDEST = {
    "cpu": _names("cat index_copy stack"),
    "cuda": _names("addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot vdot"),
}
# These are made of other operators, so their dtype depends on the way that PyTorch takes through them.
# Of `_convolution`, the CPU casts one overload and not the other.
_COMPOSITE = _names("""
    _convolution bilinear cross_entropy_loss einsum gru gru_cell inner linalg_matmul linalg_matrix_power
    linalg_multi_dot lstm lstm_cell nll_loss_nd pad rnn_relu rnn_relu_cell rnn_tanh rnn_tanh_cell tensordot
""")


class Autocast(NamedTuple):
    device: str
    dtype: str

    def cast_for(self, operator: str) -> str | None:
        """The dtype that an operator's floats are cast to, WIDEST or UNKNOWN. None where they are left alone."""
        if self.device not in _LOWER:
            return UNKNOWN
        if operator in _LOWER[self.device]:
            return self.dtype
        if operator in _FULL[self.device]:
            return "float32"
        if operator in _WIDEST[self.device]:
            return WIDEST
        return UNKNOWN if operator in _COMPOSITE else None


def cast(inputs: Sequence[Tensor | None], dtype: str) -> list[Tensor | None]:
    target: str | None = dtype
    if dtype == UNKNOWN:
        target = None
    elif dtype == WIDEST:
        if not any(tensor and tensor.dtype == "float32" for tensor in inputs):
            return list(inputs)
        target = "float32"
    return [tensor.with_dtype(target) if tensor and tensor.dtype in _CAST else tensor for tensor in inputs]
