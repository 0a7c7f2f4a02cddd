//! Protobuf with buffers that start small. A master holds two for each of thousands of mostly quiet connections.

use std::marker::PhantomData;

use prost::Message;
use tonic::codec::{BufferSettings, Codec};
use tonic_prost::{ProstDecoder, ProstEncoder};

/// A buffer grows to fit each message, so this limits nothing. The default is 8 KiB.
const FIRST_BYTES: usize = 64;
/// Messages that are ready together are sent together, up to this size, as they are by default.
const YIELD_BYTES: usize = 32 << 10;

pub(crate) struct Frugal<Out, In>(PhantomData<(Out, In)>);

impl<Out, In> Default for Frugal<Out, In> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Out: Message + 'static, In: Message + Default + 'static> Codec for Frugal<Out, In> {
    type Encode = Out;
    type Decode = In;
    type Encoder = ProstEncoder<Out>;
    type Decoder = ProstDecoder<In>;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::new(BufferSettings::new(FIRST_BYTES, YIELD_BYTES))
    }

    fn decoder(&mut self) -> Self::Decoder {
        ProstDecoder::new(BufferSettings::new(FIRST_BYTES, YIELD_BYTES))
    }
}
