"""DeBERTa-v3's forward pass, arranged so that its exported graph does half the work.

It gives the same logits as the stock one, which export_skeleton.py verifies. The differences:
the projections of relative positions depend on no input, so ONNX Runtime computes them once; only
the positions that a text of this length has are scored; and the last layer is run for the first
token alone, which is all that the classifier reads.
"""

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

LONGEST = 512


class LeanDeberta(torch.nn.Module):
    output = "logits"

    def __init__(self, model):
        super().__init__()
        self.model = model
        self.heads = model.config.num_attention_heads
        self.width = model.config.hidden_size // self.heads
        span = model.config.position_buckets
        buckets = make_log_bucket_position(torch.arange(1 - LONGEST, LONGEST), span, LONGEST)
        self.register_buffer("buckets", (buckets.long() + span).clamp(0, 2 * span - 1))

    def by_head(self, states):
        return states.reshape(-1, self.heads, self.width).transpose(0, 1)

    def forward(self, input_ids):
        body = self.model.deberta
        states = body.embeddings.LayerNorm(body.embeddings.word_embeddings(input_ids))
        positions = body.encoder.LayerNorm(body.encoder.rel_embeddings.weight)[None]
        places = torch.arange(input_ids.shape[1])
        apart = self.buckets[places[:, None] - places[None, :] + LONGEST - 1]
        first, last = apart.min(), apart.max() + 1
        apart = (apart - first)[None].expand(self.heads, -1, -1)
        back = apart.transpose(1, 2)
        for layer in body.encoder.layer:
            own, rows = layer.attention.self, 1 if layer is body.encoder.layer[-1] else None
            keys = self.by_head(own.key_proj(states))
            values = self.by_head(own.value_proj(states))
            states = states[:, :rows]
            queries = self.by_head(own.query_proj(states))
            to_keys = self.by_head(own.key_proj(positions))[:, first:last].transpose(1, 2)
            to_queries = self.by_head(own.query_proj(positions))[:, first:last].transpose(1, 2)
            scores = (
                queries @ keys.transpose(1, 2)
                + (queries @ to_keys).gather(2, apart[:, :rows])
                + (keys @ to_queries).gather(2, back[:, :, :rows]).transpose(1, 2)
            )
            mixed = torch.softmax(scores / (3 * self.width) ** 0.5, dim=-1) @ values
            mixed = mixed.transpose(0, 1).reshape(1, -1, self.heads * self.width)
            states = layer.attention.output(mixed, states)
            states = layer.output(layer.intermediate(states), states)
        return self.model.classifier(self.model.pooler(states))
